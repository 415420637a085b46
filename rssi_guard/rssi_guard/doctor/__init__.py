"""The checks of `rssi-guard doctor`. None changes anything, and each finding says what to do."""
