simulation:
  _target_: blurfit.simulation.lemmas.simulate_lemmas
  draws: 300
figures:
  lemmas: blurfit.plots.tierney.plot_lemmas
tables:
  lemma_checks: blurfit.pipeline.paper_tables.tabulate_lemma_checks
