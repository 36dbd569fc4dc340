rule gather:
    input:
        ancient(session.list_inputs(plan.gather)),
    output:
        layout.locate_receipt(plan.gather),
        report(str(layout.reported_provenance), "../report/provenance.rst", category="Provenance"),
    params:
        spec=layout.locate_spec(plan.gather),
    localrule: True
    shell:
        RUN_JOB


def list_report_files(product):
    """Yield a product's files, with the PNG or CSV marked for the HTML report."""
    for path in layout.locate_product(product.kind, product.name):
        if path.suffix in (".png", ".csv"):
            yield report(
                str(path),
                str(layout.locate_caption(product.kind, product.name).resolve()),
                category=product.kind.capitalize(),
                labels={"experiment": product.experiment or "all", "name": product.name},
            )
        else:
            yield path


for job, products in plan.renders.items():

    rule:
        name:
            f"render_{products[0].kind}_{products[0].name}"
        input:
            ancient(layout.locate_receipt(plan.gather)),
        output:
            layout.locate_receipt(job),
            [file for product in products for file in list_report_files(product)],
        params:
            spec=layout.locate_spec(job),
        priority: len(products)
        localrule: True
        shell:
            RUN_JOB
