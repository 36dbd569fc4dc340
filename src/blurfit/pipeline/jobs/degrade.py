"""The degrade job: read each image, and blur it and add noise unless it is an observed one."""

from functools import lru_cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from blurfit.config.binding import bind_function, build_true_blur
from blurfit.io.storage import write_atomically
from blurfit.pipeline.jobs.context import JobContext, JobResult
from blurfit.pipeline.specs import DegradeSpec, SceneSpec
from blurfit.simulation import datasets
from blurfit.simulation.degradation import Scene, degrade_image

_load_images = lru_cache(1)(datasets.load_images)


def run_job(spec: DegradeSpec, context: JobContext) -> JobResult:
    with write_atomically(context.layout.locate_scenes(context.job)) as path:
        with ZipFile(path, "w") as archive:
            for scene in spec.scenes:
                context.set_activity(f"for image {scene.image}")
                planes = [plane for plane in _build_scene(scene) if plane is not None]
                with archive.open(f"{scene.key}.npy", "w", force_zip64=True) as file:
                    np.save(file, np.array(planes, np.float32))
        context.guard.check_sources()
    return JobResult([])


def load_scene(path: Path, key: str) -> Scene:
    planes = _open_archive(path)[key]
    planes.flags.writeable = False  # several searches share it
    return Scene(*planes)


_open_archive = lru_cache(1)(np.load)  # reading its index of many scenes is slow


def _build_scene(spec: SceneSpec) -> Scene:
    image, truth = _load_images(spec.image, spec.truth, spec.size, spec.is_colour)
    if not spec.noise:
        return Scene(image, truth)
    blur, noise = build_true_blur(spec.blur, spec.voxel_size), bind_function(spec.noise)
    return degrade_image(image, blur, noise, spec.noise_seed, spec.is_cropped)
