"""The code that talks to AWS: DynamoDB, its stream, S3 and EventBridge."""
