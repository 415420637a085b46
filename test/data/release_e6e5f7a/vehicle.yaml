version: 1
name: Simulated truck
model: model.npz
anchors:
  ap1:
    position_m:
    - 0.15
    - 0.72
    - 2.1
  ap2:
    position_m:
    - 0.15
    - -0.72
    - 2.1
  ap3:
    position_m:
    - 1.5
    - 0.72
    - 1.5
  ap4:
    position_m:
    - 1.5
    - -0.72
    - 1.5
  ap5:
    position_m:
    - 2.85
    - 0.72
    - 2.1
  ap6:
    position_m:
    - 2.85
    - -0.72
    - 2.1
  ap7:
    position_m:
    - 1.2
    - 0.88
    - 2.0
  ap8:
    position_m:
    - 1.2
    - -0.88
    - 2.0
  ap9:
    position_m:
    - 0.05
    - 0.0
    - 0.5
tags:
  tag1: {}
  tag2: {}
  tag3: {}
  tag4: {}
packages:
  drum:
    tag: tag1
    description: Ir-192
  crate:
    tag: tag2
    description: Cs-137
  case:
    tag: tag3
    description: Co-60
box:
  length_m: 3.0
  width_m: 1.6
  height_m: 1.55
  floor_m: 0.75
shipment: S-1
recorder:
  split_s: 30
driver:
  port: 37421
console:
  port: 0
