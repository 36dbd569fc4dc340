dataset: null
set:
  criterion: auto
  psf: auto
  alignment: levin
tables:
  evaluation: blurfit.pipeline.evaluation_tables.evaluate_by_blur
  evaluation_by_scene: blurfit.pipeline.evaluation_tables.evaluate_by_scene
  family_confusion: blurfit.pipeline.evaluation_tables.count_chosen_families
