AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: wfstate, memory for workflows

Metadata:
  # W1030 takes ExistingStream's empty default for its value, which the rule below forbids.
  cfn-lint: {config: {ignore_checks: [W1030]}}

Parameters:
  StateKeys:
    Description: Live state keys in a workflow.
    Type: Number
    Default: 100
    MinValue: 1
    MaxValue: 1000
  StateValueBytes:
    Description: The largest state value.
    Type: Number
    Default: 8192
    MinValue: 128
    MaxValue: 32768
  StateMaxTtlSeconds:
    Description: A longer TTL on a state key or a once id is lowered to this.
    Type: Number
    Default: 31536000
    MinValue: 1
    MaxValue: 315360000
  StorageKeys:
    Description: Live storage keys in a workflow.
    Type: Number
    Default: 25
    MinValue: 1
    MaxValue: 1000
  StorageValueBytes:
    Description: The largest storage value.
    Type: Number
    Default: 10240
    MinValue: 128
    MaxValue: 32768
  StorageListEntries:
    Description: Entries in a storage list.
    Type: Number
    Default: 500
    MinValue: 1
    MaxValue: 10000
  StorageDefaultTtlSeconds:
    Description: The TTL of a storage write that gives none.
    Type: Number
    Default: 172800
    MinValue: 1
    MaxValue: 315360000
  StorageMaxTtlSeconds:
    Description: A longer TTL on a storage key is lowered to this.
    Type: Number
    Default: 345600
    MinValue: 1
    MaxValue: 315360000
  HistoryDays:
    Description: How long a state key's replaced or deleted value is kept.
    Type: Number
    Default: 30
    MinValue: 0
    MaxValue: 30
  EventBusName:
    Description: An EventBridge bus in this account and region, to send change events to.
    Type: String
    Default: ""
    AllowedPattern: '[A-Za-z0-9_.-]{0,256}'
  RequestsPerSecond:
    Description: The gateway's steady rate, for each route.
    Type: Number
    Default: 100
    MinValue: 1
    MaxValue: 10000
  RequestBurst:
    Description: The gateway's burst, for each route.
    Type: Number
    Default: 200
    MinValue: 1
    MaxValue: 5000
  LogRetentionDays:
    Description: How long logs are kept.
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]
  OperationMetrics:
    Description: Whether each operation has metrics of its own, which are charged one by one.
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
  AlarmEmail:
    Description: An address to tell when an alarm goes off.
    Type: String
    Default: ""
    AllowedPattern: '|[^@\s]+@[^@\s]+'
  DeletionProtection:
    Description: Whether DynamoDB refuses to delete the table. make deploy also sets it on ExistingTable.
    Type: String
    Default: "false" # If it were on, a first deploy that failed could not be rolled back.
    AllowedValues: ["false", "true"]
  ExistingTable:
    Description: The name of a restored or retained table, to use in place of a new one.
    Type: String
    Default: ""
    AllowedPattern: '|[A-Za-z0-9_.-]{3,255}'
  ExistingStream:
    Description: The ARN of ExistingTable's stream of old and new images. make deploy fills it in.
    Type: String
    Default: ""

Rules:
  HistoryNeedsAStream:
    RuleCondition: !Not [!Equals [!Ref ExistingTable, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref ExistingStream, ""]]
        AssertDescription: ExistingTable needs ExistingStream. make deploy turns it on and fills it in.

Conditions:
  OwnTable: !Equals [!Ref ExistingTable, ""]
  SendsEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  SendsEvents: !Not [!Equals [!Ref EventBusName, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Handler: app.handler
    Layers: [!Ref Core]
    MemorySize: 1024
    # At WARN, Lambda's own three lines are logged only for an invocation that fails.
    LoggingConfig: {LogFormat: JSON, ApplicationLogLevel: INFO, SystemLogLevel: WARN}
    Timeout: 29 # A call can take about 25 s, and the gateway waits for 30.
    Environment:
      Variables:
        TABLE_NAME: !If [OwnTable, !Ref Table, !Ref ExistingTable]
        BUCKET_NAME: !Ref Bucket
        # It is never set on AWS. `sam local` passes on only the variables that are named here.
        AWS_ENDPOINT_URL: !Ref AWS::NoValue
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        WFSTATE_STATE_KEYS: !Ref StateKeys
        WFSTATE_STATE_VALUE_BYTES: !Ref StateValueBytes
        WFSTATE_STATE_MAX_TTL_SECONDS: !Ref StateMaxTtlSeconds
        WFSTATE_STORAGE_KEYS: !Ref StorageKeys
        WFSTATE_STORAGE_VALUE_BYTES: !Ref StorageValueBytes
        WFSTATE_STORAGE_LIST_ENTRIES: !Ref StorageListEntries
        WFSTATE_STORAGE_DEFAULT_TTL_SECONDS: !Ref StorageDefaultTtlSeconds
        WFSTATE_STORAGE_MAX_TTL_SECONDS: !Ref StorageMaxTtlSeconds
        WFSTATE_HISTORY_DAYS: !Ref HistoryDays
        WFSTATE_OPERATION_METRICS: !Ref OperationMetrics

Resources:
  # ---- Storage ----
  # What can outlive the stack (the table, the bucket, a function's log group) is left for
  # CloudFormation to name, so that it never blocks a new stack of the same name.

  Table:
    Type: AWS::DynamoDB::Table
    Condition: OwnTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: !Ref DeletionProtection
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: purgeAt, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}

  Bucket:
    Type: AWS::S3::Bucket
    # Deleting a bucket that still holds a file would fail, and the stack's removal with it.
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - {Id: behind-the-sweep, Status: Enabled, ExpirationInDays: 1}
  BucketTlsOnly:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  # What Lambda gives up on, and would discard: an asynchronous event, or a part of the stream.
  FailedEvents:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  # ---- The gateway, and the functions that are not operations ----

  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      Auth:
        DefaultAuthorizer: Token
        Authorizers:
          Token:
            # `sam local start-api` cannot resolve !GetAtt here, and would skip the authorizer.
            FunctionArn: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Authorizer}
            AuthorizerPayloadFormatVersion: "2.0"
            EnableSimpleResponses: true
            EnableFunctionDefaultPermissions: true
            Identity: {Headers: [Authorization], ReauthorizeEvery: 30}
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestBurst
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        Format: !Sub >-
          {"service":"${AWS::StackName}","requestId":"$context.requestId",
          "ip":"$context.identity.sourceIp","tokenId":"$context.authorizer.tokenId",
          "route":"$context.routeKey","status":"$context.status","latencyMs":"$context.responseLatency",
          "error":"$context.authorizer.error $context.integrationErrorMessage"}
  AccessLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      # Under any other prefix, each group takes up room in a small account-wide policy.
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/access
      RetentionInDays: !Ref LogRetentionDays

  Core:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64}
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      ContentUri: layers/core
      RetentionPolicy: Delete # SAM would keep every version, even after the stack has gone.
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]

  Authorizer:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-authorizer
      CodeUri: functions/authorizer
      Policies: [!Ref GetItem]
      LoggingConfig: {LogGroup: !Ref AuthorizerLogs}
  AuthorizerLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  Public:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-public
      CodeUri: functions/public
      LoggingConfig: {LogGroup: !Ref PublicLogs}
      Events:
        AnyOtherRoute:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/{proxy+}", Auth: {Authorizer: NONE}}
        BareAddress: # {proxy+} needs at least one segment.
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /, Auth: {Authorizer: NONE}}
  PublicLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  Sweep:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sweep
      CodeUri: functions/sweep
      Policies: [!Ref GetItem, !Ref PutItem, !Ref SweepFiles]
      LoggingConfig: {LogGroup: !Ref SweepLogs}
      Timeout: 840 # It ends before the next run, which takes up what is left.
      EventInvokeConfig: {MaximumRetryAttempts: 0}
      Events:
        Timer:
          Type: Schedule
          Properties: {Schedule: rate(1 hour)}
  SweepLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  Stream:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-stream
      CodeUri: functions/stream
      Policies:
        - !Ref DeleteItem
        - !Ref GetItem
        - !Ref PutItem
        - !Ref Query
        - !Ref FollowStream
      LoggingConfig: {LogGroup: !Ref StreamLogs}
      Timeout: 900 # Each record can spend 15 s on erasing a history.
      Environment:
        Variables: {EVENT_BUS_NAME: !Ref EventBusName}
  StreamLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}
  # SAM's own event source would let the function read every stream in the account.
  StreamMapping:
    Type: AWS::Lambda::EventSourceMapping
    # Lambda takes 15 changes a second, and a mapping that is throttled can fail the whole deploy.
    # So it is made last. `make generate` writes this list.
    DependsOn:
      - ApiTokenAuthorizerPermission
      - PublicAnyOtherRoutePermission
      - PublicBareAddressPermission
      - SweepEventInvokeConfig
      - SweepTimerPermission
      - StateGetPostPermission
      - StateSetPostPermission
      - StateSetEventInvokeConfig
      - StateDeletePostPermission
      - StateDeleteEventInvokeConfig
      - StateIncrementPostPermission
      - StateIncrementEventInvokeConfig
      - StateHistoryPostPermission
      - StorageGetPostPermission
      - StorageSetPostPermission
      - StorageSetEventInvokeConfig
      - StorageHasPostPermission
      - StorageAppendUniquePostPermission
      - StorageAppendUniqueEventInvokeConfig
      - StorageRemoveFromListPostPermission
      - StorageRemoveFromListEventInvokeConfig
      - StorageDeletePostPermission
      - StorageDeleteEventInvokeConfig
      - StorageHostFilePostPermission
      - StorageUploadFilePostPermission
      - OnceClaimPostPermission
      - OnceClaimEventInvokeConfig
      - OnceConfirmPostPermission
      - OnceConfirmEventInvokeConfig
      - OnceReleasePostPermission
      - OnceReleaseEventInvokeConfig
      - OnceMarkPostPermission
      - OnceMarkEventInvokeConfig
      - OnceForgetPostPermission
      - OnceForgetEventInvokeConfig
      - OnceAddPostPermission
      - OnceAddEventInvokeConfig
      - OnceFailPostPermission
      - OnceFailEventInvokeConfig
      - OnceRetryPostPermission
      - OnceRetryEventInvokeConfig
      - OnceTakePostPermission
      - OnceTakeEventInvokeConfig
      - WorkflowCommitPostPermission
      - WorkflowCommitEventInvokeConfig
      - WorkflowThrottlePostPermission
      - WorkflowThrottleEventInvokeConfig
      - WorkflowHeartbeatPostPermission
      - WorkflowHeartbeatEventInvokeConfig
      - WorkflowStatusPostPermission
      - WorkflowStatusEventInvokeConfig
      - NodesRunPostPermission
      - NodesRunEventInvokeConfig
      - WorkflowInspectPostPermission
      - WorkflowsListPostPermission
      - WorkflowDeletePostPermission
      - WorkflowDeleteEventInvokeConfig
      - WorkflowImportKeyPostPermission
      - WorkflowImportKeyEventInvokeConfig
      - WorkflowImportIdsPostPermission
      - WorkflowImportIdsEventInvokeConfig
      - TokensCreatePostPermission
      - TokensCreateEventInvokeConfig
      - TokensListPostPermission
      - TokensRevokePostPermission
      - TokensRevokeEventInvokeConfig
      - TokensCurrentPostPermission
    Properties:
      FunctionName: !Ref Stream
      EventSourceArn: !If [OwnTable, !GetAtt Table.StreamArn, !Ref ExistingStream]
      StartingPosition: TRIM_HORIZON # LATEST would miss what is written while this starts.
      BatchSize: 100
      # A fuller batch costs less, but a worker may be waiting for an event.
      MaximumBatchingWindowInSeconds: !If [SendsEvents, 1, 5]
      ParallelizationFactor: 4 # One item's records still come in order.
      FunctionResponseTypes: [ReportBatchItemFailures]
      # By default a record that keeps failing would hold up those behind it for a day.
      MaximumRetryAttempts: 10
      BisectBatchOnFunctionError: true
      DestinationConfig: {OnFailure: {Destination: !GetAtt FailedEvents.Arn}}
      FilterCriteria:
        Filters:
          - Pattern: >-
              {"eventName": ["INSERT", "MODIFY"], "dynamodb": {
              "Keys": {"pk": {"S": [{"prefix": "workflow#"}]}, "sk": {"S": [{"prefix": "state#"}]}}}}
          - Pattern: >-
              {"eventName": ["INSERT", "MODIFY"], "dynamodb": {
              "Keys": {"pk": {"S": [{"prefix": "workflow#"}]}, "sk": {"S": [{"prefix": "once#"}]}},
              "NewImage": {"status": {"S": ["parked"]}}}}
          - Pattern: >-
              {"eventName": ["INSERT", "MODIFY"], "dynamodb": {"Keys": {"pk": {"S": ["stream"]}}}}
          - Pattern: >-
              {"eventName": ["MODIFY"], "dynamodb": {"NewImage": {"erasing": {"S": ["unfinished"]}}}}
          - !If
            - SendsEvents
            - Pattern: >-
                {"eventName": ["INSERT", "MODIFY"], "dynamodb": {
                "Keys": {"pk": {"S": [{"prefix": "workflow#"}]}, "sk": {"S": [{"prefix": "once#"}]}},
                "NewImage": {"addedIn": {"S": [{"exists": true}]}}}}
            - !Ref AWS::NoValue

  # ---- Operations: written by `make generate`, down to the next heading ----

  StateGet:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-state-get
      CodeUri: functions/state_get
      Policies: [!Ref GetItem]
      LoggingConfig: {LogGroup: !Ref StateGetLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/state/get"}
  StateGetLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StateSet:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-state-set
      CodeUri: functions/state_set
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref StateSetLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/state/set"}
  StateSetLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StateDelete:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-state-delete
      CodeUri: functions/state_delete
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem, !Ref Query]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref StateDeleteLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/state/delete"}
  StateDeleteLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StateIncrement:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-state-increment
      CodeUri: functions/state_increment
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
      LoggingConfig: {LogGroup: !Ref StateIncrementLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/state/increment"}
  StateIncrementLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StateHistory:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-state-history
      CodeUri: functions/state_history
      Policies: [!Ref GetItem, !Ref Query]
      LoggingConfig: {LogGroup: !Ref StateHistoryLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/state/history"}
  StateHistoryLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageGet:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-get
      CodeUri: functions/storage_get
      Policies: [!Ref GetItem]
      LoggingConfig: {LogGroup: !Ref StorageGetLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/get"}
  StorageGetLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageSet:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-set
      CodeUri: functions/storage_set
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref StorageSetLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/set"}
  StorageSetLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageHas:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-has
      CodeUri: functions/storage_has
      Policies: [!Ref GetItem]
      LoggingConfig: {LogGroup: !Ref StorageHasLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/has"}
  StorageHasLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageAppendUnique:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-append-unique
      CodeUri: functions/storage_append_unique
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref StorageAppendUniqueLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/append-unique"}
  StorageAppendUniqueLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageRemoveFromList:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-remove-from-list
      CodeUri: functions/storage_remove_from_list
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref StorageRemoveFromListLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/remove-from-list"}
  StorageRemoveFromListLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageDelete:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-delete
      CodeUri: functions/storage_delete
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref StorageDeleteLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/delete"}
  StorageDeleteLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageHostFile:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-host-file
      CodeUri: functions/storage_host_file
      Policies: [!Ref HostFiles]
      LoggingConfig: {LogGroup: !Ref StorageHostFileLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/host-file"}
  StorageHostFileLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  StorageUploadFile:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-storage-upload-file
      CodeUri: functions/storage_upload_file
      Policies: [!Ref AcceptUploads]
      LoggingConfig: {LogGroup: !Ref StorageUploadFileLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/storage/upload-file"}
  StorageUploadFileLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceClaim:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-claim
      CodeUri: functions/once_claim
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref OnceClaimLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/claim"}
  OnceClaimLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceConfirm:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-confirm
      CodeUri: functions/once_confirm
      Policies: [!Ref BatchGetItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
      LoggingConfig: {LogGroup: !Ref OnceConfirmLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/confirm"}
  OnceConfirmLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceRelease:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-release
      CodeUri: functions/once_release
      Policies: [!Ref BatchGetItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
      LoggingConfig: {LogGroup: !Ref OnceReleaseLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/release"}
  OnceReleaseLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceMark:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-mark
      CodeUri: functions/once_mark
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref OnceMarkLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/mark"}
  OnceMarkLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceForget:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-forget
      CodeUri: functions/once_forget
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem, !Ref Query]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref OnceForgetLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/forget"}
  OnceForgetLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceAdd:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-add
      CodeUri: functions/once_add
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref OnceAddLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/add"}
  OnceAddLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceFail:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-fail
      CodeUri: functions/once_fail
      Policies: [!Ref BatchGetItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
      LoggingConfig: {LogGroup: !Ref OnceFailLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/fail"}
  OnceFailLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceRetry:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-retry
      CodeUri: functions/once_retry
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem, !Ref Query]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref OnceRetryLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/retry"}
  OnceRetryLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  OnceTake:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-once-take
      CodeUri: functions/once_take
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem, !Ref Query]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref OnceTakeLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/once/take"}
  OnceTakeLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowCommit:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-commit
      CodeUri: functions/workflow_commit
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem, !Ref Query]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref WorkflowCommitLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/commit"}
  WorkflowCommitLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowThrottle:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-throttle
      CodeUri: functions/workflow_throttle
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref WorkflowThrottleLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/throttle"}
  WorkflowThrottleLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowHeartbeat:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-heartbeat
      CodeUri: functions/workflow_heartbeat
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref WorkflowHeartbeatLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/heartbeat"}
  WorkflowHeartbeatLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowStatus:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-status
      CodeUri: functions/workflow_status
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem, !Ref Query]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref WorkflowStatusLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/status"}
  WorkflowStatusLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  NodesRun:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-nodes-run
      CodeUri: functions/nodes_run
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref HostFiles, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref NodesRunLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/nodes/run"}
  NodesRunLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowInspect:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-inspect
      CodeUri: functions/workflow_inspect
      Policies: [!Ref BatchGetItem, !Ref GetItem, !Ref Query]
      LoggingConfig: {LogGroup: !Ref WorkflowInspectLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/inspect"}
  WorkflowInspectLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowsList:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflows-list
      CodeUri: functions/workflows_list
      Policies: [!Ref Query]
      LoggingConfig: {LogGroup: !Ref WorkflowsListLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/list"}
  WorkflowsListLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowDelete:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-delete
      CodeUri: functions/workflow_delete
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem, !Ref Query]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref WorkflowDeleteLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/delete"}
  WorkflowDeleteLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowImportKey:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-import-key
      CodeUri: functions/workflow_import_key
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref WorkflowImportKeyLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/import-key"}
  WorkflowImportKeyLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  WorkflowImportIds:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-workflow-import-ids
      CodeUri: functions/workflow_import_ids
      Policies: [!Ref BatchGetItem, !Ref ConditionCheckItem, !Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref WorkflowImportIdsLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/workflows/{workflowId}/workflow/import-ids"}
  WorkflowImportIdsLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  TokensCreate:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-tokens-create
      CodeUri: functions/tokens_create
      Policies: [!Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      LoggingConfig: {LogGroup: !Ref TokensCreateLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tokens/create"}
  TokensCreateLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  TokensList:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-tokens-list
      CodeUri: functions/tokens_list
      Policies: [!Ref Query]
      LoggingConfig: {LogGroup: !Ref TokensListLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tokens/list"}
  TokensListLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  TokensRevoke:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-tokens-revoke
      CodeUri: functions/tokens_revoke
      Policies: [!Ref DeleteItem, !Ref GetItem, !Ref PutItem]
      EventInvokeConfig:
        DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt FailedEvents.Arn}}
      LoggingConfig: {LogGroup: !Ref TokensRevokeLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tokens/revoke"}
  TokensRevokeLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  TokensCurrent:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-tokens-current
      CodeUri: functions/tokens_current
      LoggingConfig: {LogGroup: !Ref TokensCurrentLogs}
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tokens/current"}
  TokensCurrentLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  # ---- What a function's role can be given ----
  # IAM checks a transaction item by item, as PutItem, DeleteItem or ConditionCheckItem.

  GetItem:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:GetItem
            Resource: !If
              - OwnTable
              - !GetAtt Table.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}
  BatchGetItem:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !If
              - OwnTable
              - !GetAtt Table.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}
  Query:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !If
              - OwnTable
              - !GetAtt Table.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}
  PutItem:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !If
              - OwnTable
              - !GetAtt Table.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}
  DeleteItem:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:DeleteItem
            Resource: !If
              - OwnTable
              - !GetAtt Table.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}
  ConditionCheckItem:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:ConditionCheckItem
            Resource: !If
              - OwnTable
              - !GetAtt Table.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}

  HostFiles:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # A signed URL has the rights of the role that signed it.
          - Effect: Allow
            Action: [s3:PutObject, s3:GetObject]
            Resource: !Sub ${Bucket.Arn}/hosted/*
          - Effect: Allow
            Action: [s3:GetObject, s3:DeleteObject]
            Resource: !Sub ${Bucket.Arn}/uploads/*
          # Without this, S3 reports a missing upload as forbidden.
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn
  AcceptUploads:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub ${Bucket.Arn}/uploads/*
  SweepFiles:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: [!Sub "${Bucket.Arn}/hosted/*", !Sub "${Bucket.Arn}/uploads/*"]
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn

  FollowStream:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Lambda reads the stream, and keeps what fails, in the function's own role.
          - Effect: Allow
            Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
            Resource: !If [OwnTable, !GetAtt Table.StreamArn, !Ref ExistingStream]
          - Effect: Allow
            Action: dynamodb:ListStreams
            Resource: "*" # It cannot be narrowed.
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt FailedEvents.Arn
          - !If
            - SendsEvents
            - Effect: Allow
              Action: events:PutEvents
              Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${EventBusName}
            - !Ref AWS::NoValue

  # ---- Alarms ----
  # Each is charged for, so failures that call for the same response share one.

  AlarmTopic:
    Type: AWS::SNS::Topic
  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: SendsEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  # Lambda's Errors metric will not do: it counts a direct invocation's version conflict.
  FaultsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        A call failed or was throttled, or history and events are failing or five minutes behind.
      Namespace: wfstate
      MetricName: Faults
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # This adds what no function hears of: a timeout, a crash, or throttling by Lambda or the gateway.
  GatewayFaults:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref AccessLogs
      FilterPattern: '{ $.status = "429" || $.status = "5*" }'
      MetricTransformations:
        - MetricNamespace: wfstate
          MetricName: Faults
          MetricValue: "1"
          Unit: Count
          Dimensions: [{Key: service, Value: $.service}]

  # A sweep that succeeds reports 0 errors, so no data means that nothing is watching the stream.
  SweepAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: >-
        The table's stream has stopped, and history will be lost within a day. Or else the sweep,
        which checks for that, failed or did not run. Its log says which.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Sweep}]
      Statistic: Sum
      Period: 7200
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: breaching
      WarmUpConfiguration: {WarmUpPeriodDurationInMinutes: 120} # A new stack has yet to sweep.
      AlarmActions: [!Ref AlarmTopic]

  ParkedIdsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An id failed too often, and waits for a person.
      Namespace: wfstate
      MetricName: ParkedIds
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  FailedEventsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Events that failed are waiting for make replay.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt FailedEvents.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  Url:
    Value: !GetAtt Api.ApiEndpoint
  FunctionArnPrefix:
    Description: Add an operation, such as state-get, to get its function's ARN.
    Value: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-
    Export: {Name: !Sub "${AWS::StackName}-FunctionArnPrefix"}
  TableName:
    Value: !If [OwnTable, !Ref Table, !Ref ExistingTable]
  BucketName:
    Value: !Ref Bucket
  AlarmTopicArn:
    Value: !Ref AlarmTopic
    Export: {Name: !Sub "${AWS::StackName}-AlarmTopicArn"}
  FailedEventsUrl:
    Value: !Ref FailedEvents
