import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:  # a `random.py` in the working directory must not be imported
        sys.path.pop(0)
    from blurfit.cli.main import main

    main()
