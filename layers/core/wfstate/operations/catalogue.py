"""Every operation."""

from wfstate.operations.families import every_operation

OPERATIONS = {operation.name: operation for operation in every_operation()}
