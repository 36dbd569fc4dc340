# Wide-field z-stacks with photon noise, of specimens that continue past every face.
experiments:
  microscopy:
    set:
      voxel_size: [0.25, 0.09, 0.09]
      blur: widefield
      borders: crop
      noise: camera
      seed: null
    sweep:
      specimen:
        filaments_1: {image: filaments_1, noise.peak: 50, blur.numerical_aperture: 1.0}
        filaments_2: {image: filaments_2, noise.peak: 400, blur.numerical_aperture: 1.25, blur.spherical_aberration: 0.1}
        filaments_3: {image: filaments_3, noise.peak: 3000, blur.numerical_aperture: 1.4}
        beads_1: {image: beads_1, noise.peak: 400, blur.numerical_aperture: 1.35, blur.spherical_aberration: -0.07}
        beads_2: {image: beads_2, noise.peak: 3000, blur.numerical_aperture: 1.1}
        beads_3: {image: beads_3, noise.peak: 50, blur.numerical_aperture: 1.3}
        nuclei_1: {image: nuclei_1, noise.peak: 3000, blur.numerical_aperture: 1.3}
        nuclei_2: {image: nuclei_2, noise.peak: 50, blur.numerical_aperture: 1.4}
        nuclei_3: {image: nuclei_3, noise.peak: 400, blur.numerical_aperture: 1.05, blur.spherical_aberration: 0.05}
      method:
        richardson_lucy: {criterion: oracle, solver: richardson_lucy, search: continuous, search.tol: 0.05}
        known_psf: {criterion: auto, psf: truth}
        blind: {criterion: auto, psf: widefield, psf.wavelength: 0.52, psf.refractive_index: 1.518}
    tables:
      microscopy: blurfit.pipeline.microscopy_tables.tabulate_microscopy
