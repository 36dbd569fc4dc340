"""A user's project, with a solver that logs its calls, and a quick way to run its studies."""

import io
import multiprocessing
import os
import sys
from contextlib import redirect_stderr
from pathlib import Path

import pandas as pd
from PIL import Image

from blurfit import read_table
from blurfit.config.keys import SettingError
from blurfit.config.studies import compose_study
from blurfit.pipeline.__main__ import main as run_job
from blurfit.pipeline.driver import Driver
from tests.support import drop_time_columns, load_photograph, run_blurfit

PLUG_IN = """
import os, signal, time
from pathlib import Path
from scipy import ndimage
from helper import FACTOR

def logged(y, kept, blur, *, lam: float):
    with open("solves.log", "a") as log:
        print(lam, file=log)
    if lam == 0.004 and Path("hang").exists():
        Path("hanging").touch()
        time.sleep(120)
    if lam == 0.004 and Path("crash").exists():
        os.kill(os.getpid(), signal.SIGSEGV)
    if lam == 0.004 and Path("nan").exists():
        return y * float("nan")
    time.sleep(float(os.environ.get("SOLVE_SECONDS", 0)))
    return ndimage.gaussian_filter(y, 200 * FACTOR * lam)
"""
FILES = {
    "plug_in.py": PLUG_IN,
    "helper.py": "FACTOR = 1",
    "drawing.py": "def count(results):\n    return results.estimates[['image']]",
    "solver/logged.yaml": "_target_: plug_in.logged\nlam: [0.001, 0.002, 0.004]",
    "study/mine.yaml": "set: {image: images, psf: truth, solver: logged, refit: false}\n"
    "tables: {count: drawing.count}\n",
}

# Each run needs a new process, since planning reads each file once. Forking spares the imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.pipeline.preload"])


def run_in_order(directory, overrides, python_path, hook, connection):
    """Run each pending job in a fork of its own, as Snakemake would in a new interpreter."""
    os.chdir(directory)
    sys.path[:0] = python_path
    with redirect_stderr(output := io.StringIO()):
        try:
            driver = Driver(compose_study(*overrides))
            driver.start_run()
            status = run_pending_jobs(driver, hook) or int(not driver.finish_run())
        except SettingError as error:
            print(error, file=output)
            status = 2
    connection.send((status, output.getvalue()))


def run_pending_jobs(driver, hook):
    plan, layout = driver.plan, driver.layout
    pending = [job for job in plan.jobs if not layout.locate_receipt(job).exists()]
    scene_jobs = {scenes for job in pending for scenes in plan.jobs[job].scene_jobs}
    jobs = [*scene_jobs, *(job for job in pending if job not in (plan.warm_up, *plan.scene_jobs))]
    for index, job in enumerate(jobs):
        if hook and hook(index):
            return 9
        if not (child := os.fork()):
            status = 1
            try:
                run_job(layout.locate_spec(job))
                status = 0
            except SystemExit as error:
                Path("job.log").write_text(str(error))
            finally:
                os._exit(status)
        if os.waitpid(child, 0)[1]:
            print(Path("job.log").read_text(), file=sys.stderr)
            return 1
    return 0


class Project:
    def __init__(self, directory, uses_snakemake=False):
        self.directory, self.config = directory, directory / "my config"
        self.results, self.uses_snakemake = directory / "results/mine", uses_snakemake
        self.python_path = []
        self.write_files(FILES)
        (directory / "images").mkdir()
        self.write_image("=a&$b_.png", "camera")
        self.write_image("c.png", "coins")

    def write_files(self, files):
        for name, text in files.items():
            (self.config / name).parent.mkdir(parents=True, exist_ok=True)
            (self.config / name).write_text(text)

    def write_image(self, name, source):
        levels = (255 * load_photograph(source, 64)).astype("u1")
        Image.fromarray(levels).save(self.directory / "images" / name)

    def count_solves(self, *overrides, status=0, hook=None):
        """Return the solves of one run. `hook(index)` precedes each job, and may stop the run."""
        log = self.directory / "solves.log"
        log.write_text("")
        arguments = ["config_dir=my config", "study=mine", *overrides]
        if self.uses_snakemake:
            self.output = run_blurfit(self.directory, "run", *arguments, status=status)
        else:
            receiver, sender = PROCESSES.Pipe(duplex=False)
            process = PROCESSES.Process(
                target=run_in_order,
                args=(self.directory, arguments, self.python_path, hook, sender),
            )
            process.start()
            sender.close()
            actual, self.output = receiver.recv()
            process.join()
            assert status in (actual, None), self.output
        return len(log.read_text().split())

    def read_table(self, table, name="mine"):
        return read_table(self.directory / "results" / name / "tables" / f"{table}.parquet")

    def read_tables(self, name="mine"):
        return [drop_time_columns(self.read_table(t, name)) for t in ("trials", "estimates")]

    def assert_same_as(self, name):
        for actual, expected in zip(self.read_tables(), self.read_tables(name), strict=True):
            pd.testing.assert_frame_equal(actual, expected, check_exact=True)
