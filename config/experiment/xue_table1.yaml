defaults: [xue, _self_]
sweep:
  image: [camera, astronaut, chelsea, coffee]
  criterion: [sure, sure_free, gcv_free]
  noise.sd: [0.00392157, 0.00876889, 0.0124011, 0.0277297] # variances 1, 5, 10 and 50
tables:
  xue_table1: blurfit.pipeline.paper_tables.tabulate_xue_widths
