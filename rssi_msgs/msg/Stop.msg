# A place at which packages are delivered.

string name
string due
Position position
