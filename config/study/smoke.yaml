# The paper's DAG on small crops and short sweeps.
set:
  size: 96
experiments:
  lambda: {set: {solver.lam: {low: 1.0e-6, high: 1.0e-4, points: 5, log: true}}}
  width: {set: {psf.sigma: [1.0, 2.0, 3.0]}}
  images:
  holdout: {sweep: {criterion.holdout_fraction: [0.2, 0.5]}}
  early_stop:
  holdout_width: {sweep: {criterion.holdout_fraction: [0.2, 0.5], replicate: [0, 1]}}
  joint: {set: {solver.lam: {low: 1.0e-6, high: 1.0e-4, points: 4, log: true}}}
  solvers: {set: {size: 48}}
  lemmas: {simulation: {draws: 20}}
  xue_exponent: {sweep: {solver.nu: [1.0, 2.0, 3.0]}}
  xue_width: {sweep: {psf.sigma: [1.5, 2.0, 2.5]}}
  xue_table1: {sweep: {image: [camera]}}
  xue_restoration:
  xue_real:
  xue_theorems: {simulation: {draws: 2, size: 48}}
  comparison: {sweep: {image: [astronaut], blur.sigma: [1.5], noise.sd: [0.01]}}
  selectors: {set: {size: 48}, sweep: {image: [astronaut, camera], solver: [wiener]}}
