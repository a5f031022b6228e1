"""The operations, in a folder for each family.

A Lambda function imports only its own family, so that it starts quickly.
"""
