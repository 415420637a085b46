# One package, as the consignment describes it. Any field but `name` may be empty.

string name
string tag              # Without one, it waits to be paired.
string description
bool untagged           # It travels without a tag. It is recorded, but not guarded.
string un_number        # Such as UN2915.
string nuclide          # Such as Ir-192.
string activity         # As it was declared, such as "3.7 GBq".
float64 activity_bq     # 0 if unknown.
string activity_date    # When it had that activity: a date or time in ISO 8601.
string consignee
string stop             # The name of a Stop.
string due
string[] other_headers  # The consignment's further columns,
string[] other_texts    # and what each says of this package.
