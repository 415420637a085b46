# Whether a package is being guarded.

uint8 UNKNOWN=0
uint8 WAITING=1    # Armed as soon as it is steadily inside.
uint8 GUARDED=2
uint8 RELEASED=3   # May be moved for a limited time; then it is waiting again.
uint8 DELIVERED=4  # Signed off, and no longer listed.

uint8 value
