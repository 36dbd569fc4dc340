defaults: [gcv, _self_]
with:
  solver.nu: {low: 0.5, high: 4.5, points: 1}
