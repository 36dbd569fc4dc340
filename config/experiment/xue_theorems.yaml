simulation:
  _target_: blurfit.simulation.theorems.simulate_theorems
  draws: 10
figures:
  xue_theorems: blurfit.plots.xue.plot_theorems
tables:
  xue_theorem_checks: blurfit.pipeline.paper_tables.tabulate_theorems
