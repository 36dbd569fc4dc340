# The setting of Xue, Xue and Liu, with a stand-in for their image Coco.
set:
  draws: shared
  image: camera
  noise.sd: 0.00392157 # a variance of 1 on a 0-255 scale
  refit: false
