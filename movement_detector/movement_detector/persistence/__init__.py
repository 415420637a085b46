"""What the detector stores: snapshots of custody, and its writes to the journal."""
