# Nothing but the defaults, for sweeps typed on the command line.
set: {}
