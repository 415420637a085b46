"""Where the truck is: on its route, at a stop, or parked."""
