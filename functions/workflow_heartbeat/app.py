# Written by `make generate`. Do not edit.
from wfstate.lambdas.operations import handler_for
from wfstate.operations.workflows import heartbeats

handler = handler_for(heartbeats.heartbeat)
