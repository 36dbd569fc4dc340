_target_: my_solvers.lucy
steps: [2, 5, 10, 20, 40]
