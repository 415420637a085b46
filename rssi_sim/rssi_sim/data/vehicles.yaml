# What raytrace.py turns into the maps beside this file.
# Lengths are in metres, from the ground below the middle of the sill: x forward, y left, z up.
# Each row of anchors: ap1 to ap6 in the box; ap7 and ap8 on its outer walls; ap9 below the sill.
# Any further ones are below the sill too.
version: 1
vehicles:
  A:  # The size of the paper's box. The paper does not say where its anchors were.
    box: [3.0, 1.6, 1.55]
    floor: 0.75
    walls: metal
    door_degrees: 120
    anchors: [
      [0.15, 0.72, 2.1], [0.15, -0.72, 2.1], [1.5, 0.72, 1.5], [1.5, -0.72, 1.5],
      [2.85, 0.72, 2.1], [2.85, -0.72, 2.1],
      [1.2, 0.88, 2.0], [1.2, -0.88, 2.0], [0.05, 0.0, 0.5], [0.05, -0.55, 0.5], [0.05, 0.55, 0.5],
    ]
  B:  # Twice as long.
    box: [6.0, 2.4, 2.3]
    floor: 1.0
    walls: metal
    door_degrees: 120
    anchors: [
      [0.15, 1.12, 3.0], [0.15, -1.12, 3.0], [3.0, 1.12, 2.2], [3.0, -1.12, 2.2],
      [5.85, 1.12, 3.0], [5.85, -1.12, 3.0],
      [2.4, 1.28, 2.6], [2.4, -1.28, 2.6], [0.05, 0.0, 0.75], [0.05, -0.8, 0.75], [0.05, 0.8, 0.75],
    ]
  C:  # The hard case: radio passes through these walls.
    box: [4.2, 2.0, 2.1]
    floor: 0.9
    walls: glass_fibre
    door_degrees: 120
    anchors: [
      [0.15, 0.92, 2.8], [0.15, -0.92, 2.8], [2.1, 0.92, 1.9], [2.1, -0.92, 1.9],
      [4.05, 0.92, 2.8], [4.05, -0.92, 2.8],
      [1.7, 1.08, 2.5], [1.7, -1.08, 2.5], [0.05, 0.0, 0.65], [0.05, -0.7, 0.65],
    ]
  D:  # Nothing is quite where it should be: lopsided anchors, and doors that open less far.
    box: [4.4, 2.0, 1.9]
    floor: 0.9
    walls: metal
    door_degrees: 100
    anchors: [
      [0.3, 0.92, 2.5], [0.3, -0.92, 2.5], [2.0, 0.92, 2.2], [2.4, -0.92, 1.7],
      [4.2, 0.92, 2.6], [4.2, -0.92, 2.6],
      [2.2, 1.08, 2.3], [1.4, -1.08, 2.3], [0.08, 0.2, 0.62], [0.08, -0.6, 0.62],
    ]
