"""The child process that reads an uploaded consignment: the file comes in, and JSON goes out."""

import json
import sys
from typing import Any

from rssi_common.errors import UserError
from rssi_common.tables.consignment import read_consignment
from rssi_common.tables.notation import AmbiguousError


def answer_for(content: bytes, options: dict[str, str]) -> dict[str, Any]:
    """Return what the page shows before the operator confirms."""
    try:
        consignment = read_consignment(content, **options)
    except AmbiguousError as error:
        question = {'option': error.option, 'choices': list(error.choices.items())}
        return {'problem': str(error), 'question': question}
    except UserError as error:
        return {'problem': str(error)}
    return {'shipment': consignment.shipment.as_dict(), 'notes': consignment.notes}


if __name__ == '__main__':
    json.dump(answer_for(sys.stdin.buffer.read(), json.loads(sys.argv[1])), sys.stdout)
