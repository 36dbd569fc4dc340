"""Which figures and summary tables a study makes."""

from collections import Counter
from collections.abc import Iterator

from blurfit.config.definition import Experiment, Study
from blurfit.config.keys import SettingError
from blurfit.config.signatures import load_target
from blurfit.config.studies import validate_file_name
from blurfit.config.values import validate_value
from blurfit.pipeline.specs import Product

PLOTS, TABLES = "blurfit.plots", "blurfit.pipeline.tables"
SLOW_MODULES = (f"{PLOTS}.tierney", f"{PLOTS}.xue")  # worth a job's two seconds of imports
GATHERED_TABLES = ("trials", "estimates", "images")
OPTION_TABLES = {"baseline": "paired_comparison", "design": "sensitivity_indices"}


def group_products(study: Study) -> list[list[Product]]:
    """Return each render job's products: those of one module, or else all the general ones."""
    by_module: dict[str, list[Product]] = {}
    names = [f"tables/{name}" for name in GATHERED_TABLES]
    names += [f"tables/{name}" for name, e in study.experiments.items() if e.definition.simulation]
    for product in _iter_products(study):
        names.append(name := f"{product.kind}/{product.name}")
        module = load_target(name, product.target).__module__
        is_general = module.startswith("blurfit.") and module not in SLOW_MODULES
        by_module.setdefault("" if is_general else module, []).append(product)
    if repeated := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise SettingError(f"the study would write {repeated[0]} twice; rename one")
    return list(by_module.values())


def _iter_products(study: Study) -> Iterator[Product]:
    for experiment_name, experiment in study.experiments.items():
        definition = experiment.definition
        targets = [(k, *pair) for k, named in definition.products.items() for pair in named.items()]
        defaults: list[tuple[str, str, str]] = []
        if experiment.cases and not targets:
            defaults += _iter_default_products(experiment, definition.axes)
        if definition.options.design:
            defaults.append(("figures", "indices", f"{PLOTS}.sensitivity.plot_sensitivity_indices"))
        targets += [(kind, f"{experiment_name}_{name}", target) for kind, name, target in defaults]
        yield from (_build_product(*target, experiment_name) for target in targets)
    for option, name in OPTION_TABLES.items():
        if any(getattr(e.definition.options, option) for e in study.experiments.values()):
            yield _build_product("tables", name, f"{TABLES}.tabulate_{name}", None, option)


def _build_product(
    kind: str, name: str, target: str, experiment: str | None, option: str | None = None
) -> Product:
    key = f"{kind}.{validate_file_name(kind, name)}"
    caption = load_target(key, validate_value(key, str, target)).__doc__ or name
    return Product(kind, name, target, " ".join(caption.split()), experiment, option)


def _iter_default_products(
    experiment: Experiment, axes: list[str]
) -> Iterator[tuple[str, str, str]]:
    """Yield the kind, name and function of each product, for an experiment that names none."""
    yield "figures", "risk", f"{PLOTS}.trials.plot_risk_curves"
    if experiment.definition.options.design:
        yield "figures", "sensitivity", f"{PLOTS}.sensitivity.plot_design_points"
    else:
        yield "figures", "sensitivity", f"{PLOTS}.general.plot_sensitivity"
    yield "tables", "summary", f"{TABLES}.summarise_sweep"
    if len(set(axes) - {"replicate", "seed"}) > 1:
        yield "figures", "interactions", f"{PLOTS}.sensitivity.plot_interactions"
        yield "tables", "variance", f"{TABLES}.tabulate_variance"
    if any(not (case.is_grid or case.is_automatic) for _, case in experiment.cases):
        yield "figures", "convergence", f"{PLOTS}.trials.plot_convergence"
    if any(case.keep_images for _, case in experiment.cases):
        yield "figures", "restorations", f"{PLOTS}.general.plot_restorations"
