# Who is asking. Never logged, recorded or published.

string operator_name
string secret
