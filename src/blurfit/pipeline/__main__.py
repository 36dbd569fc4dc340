"""Run one job from its spec: `python -P -m blurfit.pipeline SPEC`."""

import atexit
import gc
import importlib
import sys
import traceback
from contextlib import suppress
from pathlib import Path


def main(path: Path) -> None:
    gc.set_threshold(100_000)  # imports allocate many long-lived objects
    atexit.register(gc.freeze)  # skip the collection at exit, which takes 0.5 s
    import msgspec

    from blurfit.config.keys import add_plugin_directory
    from blurfit.io.storage import write_bytes
    from blurfit.pipeline.fingerprint import hash_bytes, hash_file
    from blurfit.pipeline.guard import SourceGuard
    from blurfit.pipeline.jobs.context import JobContext
    from blurfit.pipeline.layout import Layout
    from blurfit.pipeline.receipts import Receipt
    from blurfit.pipeline.specs import SpecFile

    if hash_bytes(encoded := path.read_bytes()) != path.stem:
        sys.exit(f"blurfit: {path} has changed since it was planned; run again")
    content = msgspec.json.decode(encoded, type=SpecFile)
    if content.config_dir:
        add_plugin_directory(content.config_dir)
    layout, context = Layout(Path(content.directory)), None
    try:
        context = JobContext(path.stem, layout, SourceGuard(content.file_hashes))
        kind = content.spec.__struct_config__.tag
        result = importlib.import_module(f"blurfit.pipeline.jobs.{kind}").run_job(
            content.spec, context
        )
        checksums = {layout.get_name(file): hash_file(file) for file in result.files}
        receipt = Receipt(checksums, context.guard.check_sources(), list(result.failures))
        write_bytes(layout.locate_receipt(path.stem), msgspec.json.encode(receipt))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        sys.exit(
            f"blurfit: failed {context.activity if context else 'while starting'}\n"
            f"  {type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})\n"
            "  Finished work is kept; the same command resumes."
        )
    finally:
        if context:
            context.clear_activity()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):  # which the main process reports; hence the late imports
        main(Path(sys.argv[1]))
        sys.exit()
    sys.exit(130)
