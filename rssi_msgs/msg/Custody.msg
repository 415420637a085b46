# Whether a package is being guarded.

uint8 UNKNOWN=0
uint8 WAITING=1     # Armed as soon as it is steadily inside.
uint8 GUARDED=2
uint8 RELEASED=3    # May be moved for a limited time; then it is guarded again.
uint8 DELIVERED=4   # Signed off, and gone.
uint8 SIGNED_OFF=5  # Delivered once it leaves. If it stays too long, it is guarded again.
uint8 MISSING=6     # An operator has declared it missing.
uint8 UNTAGGED=7    # It travels without a tag: it is on the record, but is not guarded.

uint8 value
