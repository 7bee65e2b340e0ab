AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
# `dlo` finds the stack by the first three words.
Description: >-
  Dead Letter Office: archives an SQS dead-letter queue to S3, opens one ticket for each kind of
  failure and tells chat.

Metadata:
  cfn-lint:
    config:
      # They judge a parameter by its empty default, where a condition leaves that case out.
      ignore_checks: [W1030, W1031, W1033]

Parameters:
  # Every default works. `dlo init` fills in those that a first stack needs.
  QueueName:
    Type: String
    Default: ""
    AllowedPattern: "[A-Za-z0-9_-]{0,71}"
    ConstraintDescription: must be up to 71 letters, digits, - or _, without .fifo
    Description: Name of the source queue; its DLQ adds -dlq. Empty uses the stack's name.
  Fifo:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Make both queues FIFO.
  MaxReceiveCount:
    Type: Number
    Default: 5
    MinValue: 1
    MaxValue: 1000
    Description: Attempts that a message gets before it is dead-lettered.
  ConsumerTimeoutSeconds:
    Type: String
    Default: "30"
    AllowedValues: ["1", "3", "5", "10", "15", "20", "30", "45", "60", "90", "120", "180", "240", "300", "600", "900"]
    Description: Your consumer's timeout, rounded up to one of these. Visibility is six times it.
  Mode:
    Type: String
    Default: keep
    AllowedValues: [keep, drain, by-tag]
    Description: keep leaves archived letters in the DLQ; drain deletes them; by-tag drains queues tagged dlo:mode=drain.
  Tracker:
    Type: String
    Default: none
    AllowedValues: [none, github, gitlab, jira, jira-dc]
    Description: Where tickets are opened. jira is Jira Cloud, and jira-dc is Data Center.
  TrackerUrl:
    Type: String
    Default: ""
    AllowedPattern: "|https://.+|http://(127\\.0\\.0\\.1|localhost)[:/].*"
    ConstraintDescription: must be an https:// URL
    Description: The tracker's address. Empty uses github.com or gitlab.com.
  TrackerProject:
    Type: String
    Default: ""
    Description: Where tickets go, as owner/repo, a project's path or a project's key.
  TrackerSecret:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:secretsmanager:.+"
    ConstraintDescription: must be the full ARN of a secret in Secrets Manager, not the token itself
    Description: ARN of the secret that holds the tracker's token.
  Chat:
    Type: String
    Default: none
    AllowedValues: [none, slack, teams, discord]
    Description: Where incidents and alarms are posted.
  ChatSecret:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:secretsmanager:.+"
    ConstraintDescription: must be the full ARN of a secret in Secrets Manager, not the URL itself
    Description: ARN of the secret that holds the webhook's URL, or a Slack bot's token.
  Payload:
    Type: String
    Default: shape
    AllowedValues: [none, shape, masked]
    Description: What tickets and chat show of a payload.
  CreateQueues:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Create a source queue and its DLQ. Say false to watch only existing queues.
  WatchQueues:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_.*-]+(,arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_.*-]+)*"
    ConstraintDescription: must be ARNs of queues, separated by commas
    Description: ARNs of existing DLQs to watch. A * in the name also finds queues that appear later.
  WatchTagged:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Watch every queue that has the tag dlo:watch.
  LogGroups:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:logs:[^,]+[*](,arn:[a-z-]+:logs:[^,]+[*])*"
    ConstraintDescription: must be ARNs of log groups, each ending in :* or in a wildcard, separated by commas
    Description: ARNs of the consumers' log groups, in which causes are looked up. * is a wildcard.
  RedriveTargets:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:(lambda|sqs|sns|events):[^,]+(,arn:[a-z-]+:(lambda|sqs|sns|events):[^,]+)*"
    ConstraintDescription: must be ARNs of functions, queues, topics or buses, separated by commas
    Description: ARNs to which RedrivePolicy lets a person send the letters of Lambda, SNS and EventBridge.
  ChatRoutes:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:secretsmanager:[^,]+-[A-Za-z0-9]{6}(,arn:[a-z-]+:secretsmanager:[^,]+-[A-Za-z0-9]{6})*"
    ConstraintDescription: must be full ARNs of secrets, each with its six last characters, separated by commas
    Description: ARNs of further chat secrets, which the tag dlo:chat-route chooses by name.
  PagerSecret:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:secretsmanager:.+"
    ConstraintDescription: must be the full ARN of a secret in Secrets Manager, not the key itself
    Description: ARN of the secret that holds a PagerDuty integration key. A queue pages if it has the tag dlo:page.
  Settings:
    Type: String
    Default: ""
    Description: "Default rules and rarer settings, such as MIN_LETTERS=5; TRACKER_LABELS=dlq,ops. See docs/deploy.md."
  AlertEmail:
    Type: String
    Default: ""
    AllowedPattern: "|[^@ ]+@[^@ ]+"
    ConstraintDescription: must be one e-mail address
    Description: Hears when the stack itself is broken, or a letter has waited three days.
  PagerTopic:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:sns:.+"
    ConstraintDescription: must be the ARN of an SNS topic
    Description: ARN of a topic that hears the same. CloudWatch refuses one in another Region.
  KmsKey:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:kms:[^,]+:key/[^,]+"
    ConstraintDescription: must be the ARN of a key, not of an alias
    Description: ARN of your key for the queues and the archive. Empty uses AWS's own encryption.
  OtherKmsKeys:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:kms:[^,]+:key/[^,]+(,arn:[a-z-]+:kms:[^,]+:key/[^,]+)*"
    ConstraintDescription: must be ARNs of keys, separated by commas
    Description: ARNs of the keys of watched queues, of their sources, of the secrets and of ExistingBucket, and any earlier KmsKey.
  ArchiveDays:
    Type: Number
    Default: 90
    # A letter can stay in a queue for 14 days, and its incident in the ledger for 30 more.
    MinValue: 30
    Description: How long the archive keeps a letter.
  ExistingBucket:
    Type: String
    Default: ""
    AllowedPattern: "|[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]"
    ConstraintDescription: must be the name of a bucket
    Description: Archive here, such as in the bucket of an earlier install. Its rules stay yours to set.
  Monitoring:
    Type: String
    Default: full
    AllowedValues: [full, lean]
    Description: lean keeps the alarms, and saves the dashboard and the metrics that are zero.
  Athena:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Add a Glue table over the archive, and saved queries.
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: It must be what the functions were built for. From source, give it to sam build too.
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: "|arn:[a-z-]+:iam::.+:policy/.+"
    ConstraintDescription: must be the ARN of a policy
    Description: ARN of a policy that bounds the functions' roles.
  SubnetIds:
    Type: String
    Default: ""
    AllowedPattern: "|subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*"
    ConstraintDescription: must be ids of subnets, separated by commas
    Description: Run the functions in these subnets.
  SecurityGroupIds:
    Type: String
    Default: ""
    AllowedPattern: "|sg-[0-9a-f]+(,sg-[0-9a-f]+)*"
    ConstraintDescription: must be ids of security groups, separated by commas
    Description: Needed with SubnetIds.

Rules:
  TrackerIsComplete:
    RuleCondition: !Not [!Equals [!Ref Tracker, none]]
    Assertions:
      - Assert: !And [!Not [!Equals [!Ref TrackerProject, ""]], !Not [!Equals [!Ref TrackerSecret, ""]]]
        AssertDescription: A tracker needs TrackerProject and TrackerSecret.
  ChatIsComplete:
    RuleCondition: !Not [!Equals [!Ref Chat, none]]
    Assertions:
      - Assert: !Not [!Equals [!Ref ChatSecret, ""]]
        AssertDescription: Chat needs ChatSecret.
  JiraHasAnAddress:
    RuleCondition: !Or [!Equals [!Ref Tracker, jira], !Equals [!Ref Tracker, jira-dc]]
    Assertions:
      - Assert: !Not [!Equals [!Ref TrackerUrl, ""]]
        AssertDescription: Jira needs TrackerUrl.
  NoSecretIsIgnored:
    Assertions:
      - Assert: !Or [!Not [!Equals [!Ref Tracker, none]], !Equals [!Ref TrackerSecret, ""]]
        AssertDescription: TrackerSecret is set, so choose a Tracker.
      - Assert: !Or [!Not [!Equals [!Ref Chat, none]], !And [!Equals [!Ref ChatSecret, ""], !Equals [!Ref ChatRoutes, ""]]]
        AssertDescription: ChatSecret or ChatRoutes is set, so choose a Chat.
  SomethingIsWatched:
    RuleCondition: !Equals [!Ref CreateQueues, "false"]
    Assertions:
      - Assert: !Or [!Not [!Equals [!Ref WatchQueues, ""]], !Equals [!Ref WatchTagged, "true"]]
        AssertDescription: With CreateQueues false, set WatchQueues or WatchTagged.
  VpcIsComplete:
    Assertions:
      - Assert: !Or
          - !And [!Equals [!Ref SubnetIds, ""], !Equals [!Ref SecurityGroupIds, ""]]
          - !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
        AssertDescription: Set both SubnetIds and SecurityGroupIds, or neither.

Mappings:
  # CloudFormation cannot multiply.
  SixTimes:
    "1": {Seconds: 6}
    "3": {Seconds: 18}
    "5": {Seconds: 30}
    "10": {Seconds: 60}
    "15": {Seconds: 90}
    "20": {Seconds: 120}
    "30": {Seconds: 180}
    "45": {Seconds: 270}
    "60": {Seconds: 360}
    "90": {Seconds: 540}
    "120": {Seconds: 720}
    "180": {Seconds: 1080}
    "240": {Seconds: 1440}
    "300": {Seconds: 1800}
    "600": {Seconds: 3600}
    "900": {Seconds: 5400}

Conditions:
  Creates: !Equals [!Ref CreateQueues, "true"]
  IsFifo: !Equals [!Ref Fifo, "true"]
  IsNamed: !Not [!Equals [!Ref QueueName, ""]]
  Lists: !Not [!Equals [!Ref WatchQueues, ""]]
  TakesTagged: !Equals [!Ref WatchTagged, "true"]
  Adopts: !Or [!Condition Lists, !Condition TakesTagged]
  Drains: !Equals [!Ref Mode, drain]
  MayDrain: !Not [!Equals [!Ref Mode, keep]]
  LacksDepthAlarms: !Or [!Condition Adopts, !Condition MayDrain]
  HasTracker: !Not [!Equals [!Ref Tracker, none]]
  HasChat: !Not [!Equals [!Ref Chat, none]]
  HasTeams: !Equals [!Ref Chat, teams]
  Pages: !Not [!Equals [!Ref PagerSecret, ""]]
  Notifies: !Or [!Condition HasChat, !Condition Pages]
  HasLogGroups: !Not [!Equals [!Ref LogGroups, ""]]
  NudgesSweeps: !Or [!Condition Adopts, !Condition HasLogGroups]
  HasRedriveTargets: !Not [!Equals [!Ref RedriveTargets, ""]]
  HasRoutes: !Not [!Equals [!Ref ChatRoutes, ""]]
  HasEmail: !Not [!Equals [!Ref AlertEmail, ""]]
  HasPager: !Not [!Equals [!Ref PagerTopic, ""]]
  HasKey: !Not [!Equals [!Ref KmsKey, ""]]
  HasOtherKeys: !Not [!Equals [!Ref OtherKmsKeys, ""]]
  OwnsBucket: !Equals [!Ref ExistingBucket, ""]
  HasDashboard: !Equals [!Ref Monitoring, full]
  HasAthena: !Equals [!Ref Athena, "true"]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]
  InVpc: !Not [!Equals [!Ref SubnetIds, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    # The workspace's root, so that all three functions share one build of their dependencies.
    CodeUri: .
    VpcConfig: !If [InVpc, {SubnetIds: !Split [",", !Ref SubnetIds], SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]}, !Ref AWS::NoValue]
    Environment:
      Variables:
        DLO_STACK: !Ref AWS::StackName
        DLO_MONITORING: !Ref Monitoring
        DLO_BUCKET: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]
        DLO_SETTINGS: !Ref Settings
        # For `dlo`, to tell these functions from older ones before they have first run.
        LEDGER_VERSION: "2"

Resources:
  # ---- The queue pair

  SourceQueue:
    Type: AWS::SQS::Queue
    Condition: Creates
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Join ["", [!If [IsNamed, !Ref QueueName, !Ref AWS::StackName], !If [IsFifo, .fifo, ""]]]
      FifoQueue: !If [IsFifo, true, !Ref AWS::NoValue]
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKey, !Ref AWS::NoValue]
      VisibilityTimeout: !FindInMap [SixTimes, !Ref ConsumerTimeoutSeconds, Seconds]
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: !Ref MaxReceiveCount
      # The queue outlives the stack, and with this the next stack's RedrivePolicy may send to it.
      Tags: [{Key: "dlo:source", Value: "true"}]

  # It has no event source mapping: one would delete what it reads, and blind the depth alarm.
  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Condition: Creates
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Join ["", [!If [IsNamed, !Ref QueueName, !Ref AWS::StackName], -dlq, !If [IsFifo, .fifo, ""]]]
      FifoQueue: !If [IsFifo, true, !Ref AWS::NoValue]
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKey, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600
      RedriveAllowPolicy:
        redrivePermission: byQueue
        sourceQueueArns:
          # Spelled out, because a reference would be circular.
          - !Sub
            - arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:${Name}${Suffix}
            - Name: !If [IsNamed, !Ref QueueName, !Ref AWS::StackName]
              Suffix: !If [IsFifo, .fifo, ""]

  SourceQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: Creates
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Queues: [!Ref SourceQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt SourceQueue.Arn
            Condition: {Bool: {aws:SecureTransport: "false"}}

  DeadLetterQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: Creates
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Queues: [!Ref DeadLetterQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt DeadLetterQueue.Arn
            Condition: {Bool: {aws:SecureTransport: "false"}}

  DepthAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Creates
    Properties:
      AlarmName: !Sub ${DeadLetterQueue.QueueName}-not-empty
      AlarmDescription: !Sub Letters are waiting in ${DeadLetterQueue.QueueName}.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
      Statistic: Maximum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      # A sweep hides letters for up to four minutes, so the alarm clears only after ten quiet ones.
      Period: 60
      DatapointsToAlarm: 1
      EvaluationPeriods: 10
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  # ---- The archive

  Archive:
    Type: AWS::S3::Bucket
    Condition: OwnsBucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Metadata:
      checkov:
        skip:
          - {id: CKV_AWS_18, comment: "Access logs need a second bucket. Use CloudTrail data events, or ExistingBucket."}
          - {id: CKV_AWS_19, comment: "It is encrypted either way; checkov cannot see through the condition."}
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: true
            ServerSideEncryptionByDefault:
              SSEAlgorithm: !If [HasKey, "aws:kms", AES256]
              KMSMasterKeyID: !If [HasKey, !Ref KmsKey, !Ref AWS::NoValue]
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules:
          - {Id: letters, Status: Enabled, Prefix: letters/, ExpirationInDays: !Ref ArchiveDays, NoncurrentVersionExpiration: {NoncurrentDays: 1}}
          - {Id: actions, Status: Enabled, Prefix: actions/, ExpirationInDays: !Ref ArchiveDays, NoncurrentVersionExpiration: {NoncurrentDays: 1}}
          # A current object of a ledger is in use however old it is, so only its writer deletes it.
          - {Id: old-ledger-versions, Status: Enabled, Prefix: ledgers/, ExpiredObjectDeleteMarker: true, NoncurrentVersionExpiration: {NoncurrentDays: 7}}

  ArchivePolicy:
    Type: AWS::S3::BucketPolicy
    Condition: OwnsBucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Archive
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Archive.Arn, !Sub "${Archive.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # ---- How the functions hear of work

  # CloudWatch cannot publish through SNS's own key, and fails silently without this grant, which no
  # template can add to a key of yours. Topics carry alarms, never letters.
  TopicKey:
    Type: AWS::KMS::Key
    Properties:
      Description: !Sub The alarm topics of ${AWS::StackName}
      EnableKeyRotation: true
      PendingWindowInDays: 7
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}, Action: "kms:*", Resource: "*"}
          - {Effect: Allow, Principal: {Service: cloudwatch.amazonaws.com}, Action: [kms:Decrypt, "kms:GenerateDataKey*"], Resource: "*"}

  AlarmTopic:
    Type: AWS::SNS::Topic
    Properties:
      KmsMasterKeyId: !Ref TopicKey

  AlarmTopicPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref AlarmTopic]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sns:Publish
            Resource: !Ref AlarmTopic
            Condition: {Bool: {aws:SecureTransport: "false"}}
          - Sid: Alarms
            Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: sns:Publish
            Resource: !Ref AlarmTopic
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}

  FailureQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKey, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600
      Tags: [{Key: "dlo:internal", Value: "true"}]

  SweepQueue:
    Type: AWS::SQS::Queue
    Condition: NudgesSweeps
    Properties:
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKey, !Ref AWS::NoValue]
      VisibilityTimeout: 1440
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FailureQueue.Arn, maxReceiveCount: 2}
      Tags: [{Key: "dlo:internal", Value: "true"}]

  TicketQueue:
    Type: AWS::SQS::Queue
    Condition: HasTracker
    Properties:
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKey, !Ref AWS::NoValue]
      VisibilityTimeout: 360
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FailureQueue.Arn, maxReceiveCount: 10}
      Tags: [{Key: "dlo:internal", Value: "true"}]

  ChatQueue:
    Type: AWS::SQS::Queue
    Condition: Notifies
    Metadata:
      checkov: {skip: [{id: CKV_AWS_27, comment: "SQS encrypts it with its own key."}]}
    Properties:
      # SNS writes here, and has no grant on a key of yours.
      SqsManagedSseEnabled: true
      VisibilityTimeout: 180
      # An alarm exists nowhere else, so it is tried for two days before it is set aside.
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FailureQueue.Arn, maxReceiveCount: 1000}
      Tags: [{Key: "dlo:internal", Value: "true"}]

  FailureQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref FailureQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt FailureQueue.Arn
            Condition: {Bool: {aws:SecureTransport: "false"}}

  SweepQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: NudgesSweeps
    Properties:
      Queues: [!Ref SweepQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt SweepQueue.Arn
            Condition: {Bool: {aws:SecureTransport: "false"}}

  TicketQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: HasTracker
    Properties:
      Queues: [!Ref TicketQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt TicketQueue.Arn
            Condition: {Bool: {aws:SecureTransport: "false"}}

  ChatQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: Notifies
    Properties:
      Queues: [!Ref ChatQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt ChatQueue.Arn
            Condition: {Bool: {aws:SecureTransport: "false"}}
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt ChatQueue.Arn
            Condition: {ArnEquals: {aws:SourceArn: !Ref AlarmTopic}}

  ChatSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasChat
    DependsOn: ChatQueuePolicy
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: sqs
      Endpoint: !GetAtt ChatQueue.Arn

  # ---- archive-to-s3

  ArchiveFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: archive-to-s3}
      checkov:
        skip:
          - {id: CKV_AWS_115, comment: "Reserving concurrency fails the deploy in a new account."}
          - {id: CKV_AWS_116, comment: "Not needed: its failure destination is FailureQueue."}
          - {id: CKV_AWS_117, comment: "A VPC is optional: see SubnetIds."}
          - {id: CKV_AWS_173, comment: "Variables hold no secret, only the ARNs of secrets."}
    Properties:
      Description: Sweeps dead-letter queues into S3.
      Role: !GetAtt ArchiveRole.Arn
      # The cheapest size at which a full pass takes a third of the timeout: `make bench ONLY=bill`.
      MemorySize: 768
      Timeout: 240
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref ArchiveLogs}
      Environment:
        Variables:
          DLO_QUEUES: !Join [",", [!If [Creates, !Ref DeadLetterQueue, ""], !Ref WatchQueues]]
          DLO_WATCH_TAGGED: !Ref WatchTagged
          DLO_MODE: !If [Drains, drain, keep]
          DLO_ALLOW_DRAIN: !If [MayDrain, "true", "false"]
          DLO_SWEEP_QUEUE_URL: !If [NudgesSweeps, !Ref SweepQueue, ""]
          DLO_TICKET_QUEUE_URL: !If [HasTracker, !Ref TicketQueue, ""]
          DLO_CHAT_QUEUE_URL: !If [Notifies, !Ref ChatQueue, ""]
          DLO_NOTIFIERS: !If [HasChat, !If [Pages, both, chat], pager]
          DLO_FAILURE_QUEUE_URL: !Ref FailureQueue
          DLO_LOG_GROUPS: !Ref LogGroups
          # What tags may choose among.
          DLO_TRACKER_PROJECT: !Ref TrackerProject
          DLO_CHAT_ROUTES: !Ref ChatRoutes
      Events:
        Alarm: {Type: SNS, Properties: {Topic: !Ref AlarmTopic}}
        Schedule: {Type: Schedule, Properties: {Schedule: rate(5 minutes)}}
        # The first sweep does not wait for the schedule. If the function cannot even start, the
        # event goes to FailureQueue, whose alarm fires.
        Deployed:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.cloudformation]
              detail-type: [CloudFormation Stack Status Change]
              detail:
                stack-id: [!Ref AWS::StackId]
                status-details: {status: [CREATE_COMPLETE, UPDATE_COMPLETE]}
            Input: '{"source": "aws.events", "detail-type": "Scheduled Event"}'

  # It is not a property of the function, where CDK's CfnInclude would demand an OnSuccess too.
  ArchiveFunctionEventInvokeConfig:
    Type: AWS::Lambda::EventInvokeConfig
    Properties:
      FunctionName: !Ref ArchiveFunction
      Qualifier: $LATEST
      DestinationConfig: {OnFailure: {Destination: !GetAtt FailureQueue.Arn}}

  SweepMapping:
    Type: AWS::Lambda::EventSourceMapping
    Condition: NudgesSweeps
    Properties:
      FunctionName: !Ref ArchiveFunction
      EventSourceArn: !GetAtt SweepQueue.Arn
      BatchSize: 1
      # A new account may run only ten functions at once, and its consumers need their share.
      ScalingConfig: {MaximumConcurrency: 5}

  DepthAlarmsRule:
    Type: AWS::Events::Rule
    Condition: Adopts
    Properties:
      Description: Any queue's depth alarm. The function ignores queues that it does not watch.
      EventPattern:
        source: [aws.cloudwatch]
        detail-type: [CloudWatch Alarm State Change]
        detail:
          state: {value: [ALARM]}
          configuration: {metrics: {metricStat: {metric: {name: [ApproximateNumberOfMessagesVisible]}}}}
      Targets: [{Id: sweep, Arn: !GetAtt ArchiveFunction.Arn}]

  DepthAlarmsPermission:
    Type: AWS::Lambda::Permission
    Condition: Adopts
    Properties:
      FunctionName: !Ref ArchiveFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt DepthAlarmsRule.Arn

  ArchiveLogs:
    Type: AWS::Logs::LogGroup
    Metadata:
      checkov: {skip: [{id: CKV_AWS_158, comment: "Logs hold no letter and no secret, and CloudWatch encrypts them."}]}
    Properties: {RetentionInDays: 30}

  ArchiveRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: !If [InVpc, [!Ref VpcPolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: work
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - !If
                - Creates
                - Effect: Allow
                  Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:ListQueueTags, sqs:ListMessageMoveTasks, sqs:ReceiveMessage, sqs:ChangeMessageVisibility, !If [MayDrain, sqs:DeleteMessage, !Ref AWS::NoValue]]
                  Resource: !GetAtt DeadLetterQueue.Arn
                - !Ref AWS::NoValue
              - !If
                - Lists
                - Effect: Allow
                  Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:ListQueueTags, sqs:ListMessageMoveTasks, sqs:ReceiveMessage, sqs:ChangeMessageVisibility, !If [MayDrain, sqs:DeleteMessage, !Ref AWS::NoValue]]
                  Resource: !Split [",", !Ref WatchQueues]
                - !Ref AWS::NoValue
              - !If
                - TakesTagged
                - Effect: Allow
                  Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:ListQueueTags, sqs:ListMessageMoveTasks, sqs:ReceiveMessage, sqs:ChangeMessageVisibility, !If [MayDrain, sqs:DeleteMessage, !Ref AWS::NoValue]]
                  Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
                  Condition: {"Null": {"aws:ResourceTag/dlo:watch": "false"}}
                - !Ref AWS::NoValue
              # It finds queues to watch, and tells a deleted queue from one that is denied to us.
              - Effect: Allow
                Action: sqs:ListQueues
                Resource: "*"  # It takes no other.
              - !If
                - TakesTagged
                - Effect: Allow
                  Action: [sqs:GetQueueUrl, sqs:ListQueueTags]
                  Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
                - !Ref AWS::NoValue
              - !If
                - NudgesSweeps
                - Effect: Allow
                  Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                  Resource: !GetAtt SweepQueue.Arn
                - !Ref AWS::NoValue
              - !If
                - HasLogGroups
                - Effect: Allow
                  Action: logs:FilterLogEvents
                  Resource: !Split [",", !Ref LogGroups]
                - !Ref AWS::NoValue
              # Which function reads a source queue, where it logs and when it was deployed.
              - !If
                - HasLogGroups
                - Effect: Allow
                  Action: lambda:ListEventSourceMappings
                  Resource: "*"  # It takes no other.
                - !Ref AWS::NoValue
              - !If
                - HasLogGroups
                - Effect: Allow
                  Action: lambda:GetFunctionConfiguration
                  Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*"
                - !Ref AWS::NoValue
              # A source queue's settings say when each attempt was.
              - !If
                - HasLogGroups
                - Effect: Allow
                  Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes]
                  Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
                - !Ref AWS::NoValue
              - Effect: Allow
                Action: sqs:SendMessage
                Resource:
                  - !GetAtt FailureQueue.Arn
                  - !If [NudgesSweeps, !GetAtt SweepQueue.Arn, !Ref AWS::NoValue]
                  - !If [HasTracker, !GetAtt TicketQueue.Arn, !Ref AWS::NoValue]
                  - !If [Notifies, !GetAtt ChatQueue.Arn, !Ref AWS::NoValue]
              - Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/letters/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/actions/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/letters/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/counts.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/stack/format.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: [s3:PutObject, s3:DeleteObject]
                Resource:
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/index/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/catalog/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/titles/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/evidence/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              # Version 1's pages, once their ledger is migrated.
              - Effect: Allow
                Action: s3:DeleteObject
                Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/seen/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ArchiveLogs.Arn
              - !If
                - HasKey
                - Effect: Allow
                  Action: [kms:Decrypt, kms:GenerateDataKey]
                  Resource: !Ref KmsKey
                - !Ref AWS::NoValue
              - !If
                - HasOtherKeys
                - Effect: Allow
                  Action: [kms:Decrypt, !If [OwnsBucket, !Ref AWS::NoValue, kms:GenerateDataKey]]
                  Resource: !Split [",", !Ref OtherKmsKeys]
                - !Ref AWS::NoValue

  # ---- open-ticket

  TicketFunction:
    Type: AWS::Serverless::Function
    Condition: HasTracker
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: open-ticket}
      checkov:
        skip:
          - {id: CKV_AWS_115, comment: "Reserving concurrency fails the deploy in a new account."}
          - {id: CKV_AWS_116, comment: "Not needed: its queue's redrive policy leads to FailureQueue."}
          - {id: CKV_AWS_117, comment: "A VPC is optional: see SubnetIds."}
          - {id: CKV_AWS_173, comment: "Variables hold no secret, only the ARNs of secrets."}
    Properties:
      Description: Opens one ticket for each incident, and keeps it up to date.
      Role: !GetAtt TicketRole.Arn
      MemorySize: 256
      Timeout: 60
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref TicketLogs}
      Environment:
        Variables:
          DLO_TRACKER: !Ref Tracker
          DLO_TRACKER_URL: !Ref TrackerUrl
          DLO_TRACKER_PROJECT: !Ref TrackerProject
          DLO_TRACKER_SECRET: !Ref TrackerSecret
          DLO_CHAT_QUEUE_URL: !If [Notifies, !Ref ChatQueue, ""]
          DLO_PAYLOAD: !Ref Payload
      Events:
        Nudges:
          Type: SQS
          Properties:
            Queue: !GetAtt TicketQueue.Arn
            FunctionResponseTypes: [ReportBatchItemFailures]

  # Invoked through this alias, a function only checks its settings, whatever it is sent.
  TicketCheck:
    Type: AWS::Lambda::Alias
    Condition: HasTracker
    Properties: {Name: check, FunctionName: !Ref TicketFunction, FunctionVersion: $LATEST}

  TicketLogs:
    Type: AWS::Logs::LogGroup
    Condition: HasTracker
    Metadata:
      checkov: {skip: [{id: CKV_AWS_158, comment: "Logs hold no letter and no secret, and CloudWatch encrypts them."}]}
    Properties: {RetentionInDays: 30}

  TicketRole:
    Type: AWS::IAM::Role
    Condition: HasTracker
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: !If [InVpc, [!Ref VpcPolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: work
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt TicketQueue.Arn
              # Secrets Manager takes an ARN without its six last characters, and IAM does not.
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!Ref TrackerSecret, !Sub "${TrackerSecret}-??????"]
              - !If
                - Notifies
                - Effect: Allow
                  Action: sqs:SendMessage
                  Resource: !GetAtt ChatQueue.Arn
                - !Ref AWS::NoValue
              # A source queue's settings, for hints. Those of adopted queues are not known ahead.
              - !If
                - Adopts
                - Effect: Allow
                  Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes]
                  Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
                - !Ref AWS::NoValue
              - !If
                - Creates
                - Effect: Allow
                  Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes]
                  Resource: !GetAtt SourceQueue.Arn
                - !Ref AWS::NoValue
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/tickets.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/stack/budget.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/stack/list.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt TicketLogs.Arn
              - !If
                - HasKey
                - Effect: Allow
                  Action: [kms:Decrypt, kms:GenerateDataKey]
                  Resource: !Ref KmsKey
                - !Ref AWS::NoValue
              - !If
                - HasOtherKeys
                - Effect: Allow
                  Action: [kms:Decrypt, !If [OwnsBucket, !Ref AWS::NoValue, kms:GenerateDataKey]]
                  Resource: !Split [",", !Ref OtherKmsKeys]
                - !Ref AWS::NoValue

  # ---- alarm-to-chat

  ChatFunction:
    Type: AWS::Serverless::Function
    Condition: Notifies
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: alarm-to-chat}
      checkov:
        skip:
          - {id: CKV_AWS_115, comment: "Reserving concurrency fails the deploy in a new account."}
          - {id: CKV_AWS_116, comment: "Not needed: its queue's redrive policy leads to FailureQueue."}
          - {id: CKV_AWS_117, comment: "A VPC is optional: see SubnetIds."}
          - {id: CKV_AWS_173, comment: "Variables hold no secret, only the ARNs of secrets."}
    Properties:
      Description: Tells chat of alarms and incidents, and pages.
      Role: !GetAtt ChatRole.Arn
      MemorySize: 256
      Timeout: 30
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref ChatLogs}
      Environment:
        Variables:
          DLO_CHAT: !If [HasChat, !Ref Chat, ""]
          DLO_CHAT_SECRET: !Ref ChatSecret
          DLO_CHAT_ROUTES: !Ref ChatRoutes
          DLO_PAGER_SECRET: !Ref PagerSecret
          DLO_TRACKER: !If [HasTracker, !Ref Tracker, ""]
          DLO_PAYLOAD: !Ref Payload
      Events:
        AlarmsAndNudges:
          Type: SQS
          Properties:
            Queue: !GetAtt ChatQueue.Arn
            FunctionResponseTypes: [ReportBatchItemFailures]

  ChatCheck:
    Type: AWS::Lambda::Alias
    Condition: Notifies
    Properties: {Name: check, FunctionName: !Ref ChatFunction, FunctionVersion: $LATEST}

  # Teams switches an idle flow off, and a stack with no letters sends no nudge.
  KeepAliveRule:
    Type: AWS::Events::Rule
    Condition: HasTeams
    Properties:
      Description: Has alarm-to-chat post a line to each channel that has been silent for 60 days.
      ScheduleExpression: rate(1 day)
      Targets: [{Id: chat, Arn: !GetAtt ChatFunction.Arn}]

  KeepAlivePermission:
    Type: AWS::Lambda::Permission
    Condition: HasTeams
    Properties:
      FunctionName: !Ref ChatFunction
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt KeepAliveRule.Arn

  ChatLogs:
    Type: AWS::Logs::LogGroup
    Condition: Notifies
    Metadata:
      checkov: {skip: [{id: CKV_AWS_158, comment: "Logs hold no letter and no secret, and CloudWatch encrypts them."}]}
    Properties: {RetentionInDays: 30}

  ChatRole:
    Type: AWS::IAM::Role
    Condition: Notifies
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: !If [InVpc, [!Ref VpcPolicy], !Ref AWS::NoValue]
      Policies:
        - PolicyName: work
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt ChatQueue.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource:
                  - !If [HasChat, !Ref ChatSecret, !Ref AWS::NoValue]
                  - !If [HasChat, !Sub "${ChatSecret}-??????", !Ref AWS::NoValue]
                  - !If [Pages, !Ref PagerSecret, !Ref AWS::NoValue]
                  - !If [Pages, !Sub "${PagerSecret}-??????", !Ref AWS::NoValue]
              - !If
                - HasRoutes
                - Effect: Allow
                  Action: secretsmanager:GetSecretValue
                  Resource: !Split [",", !Ref ChatRoutes]
                - !Ref AWS::NoValue
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/chat.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/alerts.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/stack/digest.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/stack/storms.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
                  - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/stack/posts.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ChatLogs.Arn
              - !If
                - HasKey
                - Effect: Allow
                  Action: [kms:Decrypt, kms:GenerateDataKey]
                  Resource: !Ref KmsKey
                - !Ref AWS::NoValue
              - !If
                - HasOtherKeys
                - Effect: Allow
                  Action: [kms:Decrypt, !If [OwnsBucket, !Ref AWS::NoValue, kms:GenerateDataKey]]
                  Resource: !Split [",", !Ref OtherKmsKeys]
                - !Ref AWS::NoValue

  VpcPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: InVpc
    Metadata:
      checkov: {skip: [{id: CKV_AWS_111, comment: "Lambda requires these on every resource. The code itself is denied them."}]}
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:AssignPrivateIpAddresses
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          - {Effect: Deny, Action: "ec2:*", Resource: "*", Condition: {"Null": {lambda:SourceFunctionArn: "false"}}}

  # ---- For people
  # Changing a policy's Description replaces it, which fails while anyone has it attached.

  ReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: dlo incidents, show, letters, peek and doctor. It reads payloads.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          - Effect: Allow
            Action: s3:GetObject
            Resource:
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/letters/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/actions/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          - !If
            - Creates
            - Effect: Allow
              Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:ListQueueTags, sqs:ListMessageMoveTasks, sqs:ReceiveMessage, sqs:ChangeMessageVisibility]
              Resource: !GetAtt DeadLetterQueue.Arn
            - !Ref AWS::NoValue
          - !If
            - Lists
            - Effect: Allow
              Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:ListQueueTags, sqs:ListMessageMoveTasks, sqs:ReceiveMessage, sqs:ChangeMessageVisibility]
              Resource: !Split [",", !Ref WatchQueues]
            - !Ref AWS::NoValue
          - !If
            - TakesTagged
            - Effect: Allow
              Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:ListQueueTags, sqs:ListMessageMoveTasks, sqs:ReceiveMessage, sqs:ChangeMessageVisibility]
              Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
              Condition: {"Null": {"aws:ResourceTag/dlo:watch": "false"}}
            - !Ref AWS::NoValue
          - Effect: Allow
            Action: [sqs:ReceiveMessage, sqs:ChangeMessageVisibility]
            Resource: !GetAtt FailureQueue.Arn
          # To find this stack, and its bucket.
          - Effect: Allow
            Action: cloudformation:ListStacks
            Resource: "*"  # It takes no other.
          - Effect: Allow
            Action: cloudformation:DescribeStacks
            Resource: !Sub "arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/${AWS::StackName}/*"
          # For doctor.
          - !If
            - HasEmail
            - Effect: Allow
              Action: sns:ListSubscriptionsByTopic
              Resource: !Ref HealthTopic
            - !Ref AWS::NoValue
          - Effect: Allow
            Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:ListQueueTags]
            Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
          - Effect: Allow
            Action: [sqs:ListQueues, cloudwatch:DescribeAlarms, lambda:ListEventSourceMappings]
            Resource: "*"
          - Effect: Allow
            Action: lambda:GetFunctionConfiguration
            Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*"
          - !If
            - HasTracker
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: !Ref TicketCheck
            - !Ref AWS::NoValue
          - !If
            - Notifies
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: !Ref ChatCheck
            - !Ref AWS::NoValue
          - !If
            - HasLogGroups
            - Effect: Allow
              Action: logs:FilterLogEvents
              Resource: !Split [",", !Ref LogGroups]
            - !Ref AWS::NoValue
          - !If
            - HasKey
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !Ref KmsKey
            - !Ref AWS::NoValue
          - !If
            - HasOtherKeys
            - Effect: Allow
              Action: kms:Decrypt
              Resource: !Split [",", !Ref OtherKmsKeys]
            - !Ref AWS::NoValue

  RedrivePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: With ReadPolicy, dlo sweep, redrive, discard, mute, drill and rebuild.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:PutObject
            Resource:
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/letters/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/actions/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/counts.json*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          - Effect: Allow
            Action: [s3:PutObject, s3:DeleteObject]
            Resource:
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/index/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/catalog/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/titles/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/evidence/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          # Version 1's pages, once their ledger is migrated.
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/seen/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          - !If
            - Creates
            - Effect: Allow
              Action: [sqs:DeleteMessage, sqs:SendMessage, sqs:StartMessageMoveTask, sqs:CancelMessageMoveTask]
              Resource: !GetAtt DeadLetterQueue.Arn
            - !Ref AWS::NoValue
          - !If
            - Lists
            - Effect: Allow
              Action: [sqs:DeleteMessage, sqs:SendMessage, sqs:StartMessageMoveTask, sqs:CancelMessageMoveTask]
              Resource: !Split [",", !Ref WatchQueues]
            - !Ref AWS::NoValue
          - !If
            - TakesTagged
            - Effect: Allow
              Action: [sqs:DeleteMessage, sqs:SendMessage, sqs:StartMessageMoveTask, sqs:CancelMessageMoveTask]
              Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
              Condition: {"Null": {"aws:ResourceTag/dlo:watch": "false"}}
            - !Ref AWS::NoValue
          - !If
            - Creates
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt SourceQueue.Arn
            - !Ref AWS::NoValue
          # For `dlo drill --now`.
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt ArchiveFunction.Arn
          - Effect: Allow
            Action: sqs:PurgeQueue
            Resource: !GetAtt FailureQueue.Arn
          # The owner of any other destination opts in with a tag.
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
            Condition: {"Null": {"aws:ResourceTag/dlo:source": "false"}}
          # Each action has an effect only on the ARNs of its own service.
          - !If
            - HasRedriveTargets
            - Effect: Allow
              Action: [lambda:InvokeFunction, sqs:SendMessage, sns:Publish, events:PutEvents]
              Resource: !Split [",", !Ref RedriveTargets]
            - !Ref AWS::NoValue
          # To find whose failures come to a queue. ListFunctions also shows environment variables,
          # but a letter from a function's DeadLetterConfig does not name it.
          - !If
            - HasRedriveTargets
            - Effect: Allow
              Action: [lambda:ListFunctions, sns:ListSubscriptions, sns:GetSubscriptionAttributes]
              Resource: "*"
            - !Ref AWS::NoValue
          - !If
            - HasRedriveTargets
            - Effect: Allow
              Action: [lambda:GetFunctionEventInvokeConfig, events:ListTargetsByRule]
              Resource:
                - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*"
                - !Sub "arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/*"
            - !Ref AWS::NoValue
          - !If
            - HasTracker
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt TicketQueue.Arn
            - !Ref AWS::NoValue
          - !If
            - Notifies
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt ChatQueue.Arn
            - !Ref AWS::NoValue
          - !If
            - HasKey
            - Effect: Allow
              Action: [kms:Decrypt, kms:GenerateDataKey]
              Resource: !Ref KmsKey
            - !Ref AWS::NoValue
          - !If
            - HasOtherKeys
            - Effect: Allow
              Action: [kms:Decrypt, kms:GenerateDataKey]
              Resource: !Split [",", !Ref OtherKmsKeys]
            - !Ref AWS::NoValue

  # Only this one can delete a version, and so destroy what the bucket has.
  ErasePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: With ReadPolicy, dlo erase. It deletes letters for good.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucketVersions
            Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          # S3's DeleteObjects always asks for DeleteObject, even to delete a version.
          - Effect: Allow
            Action: [s3:GetObjectVersion, s3:PutObject, s3:DeleteObject, s3:DeleteObjectVersion]
            Resource:
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/letters/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/actions/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/counts.json*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/tickets.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/stack/list.json", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          - Effect: Allow
            Action: [s3:PutObject, s3:DeleteObject, s3:DeleteObjectVersion]
            Resource:
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/index/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/catalog/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/titles/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
              - !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/evidence/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: !Sub ["arn:${AWS::Partition}:s3:::${B}/ledgers/*/seen/*", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          - !If
            - Creates
            - Effect: Allow
              Action: sqs:DeleteMessage
              Resource: !GetAtt DeadLetterQueue.Arn
            - !Ref AWS::NoValue
          - !If
            - Lists
            - Effect: Allow
              Action: sqs:DeleteMessage
              Resource: !Split [",", !Ref WatchQueues]
            - !Ref AWS::NoValue
          - !If
            - TakesTagged
            - Effect: Allow
              Action: sqs:DeleteMessage
              Resource: !Sub "arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*"
              Condition: {"Null": {"aws:ResourceTag/dlo:watch": "false"}}
            - !Ref AWS::NoValue
          - !If
            - HasTracker
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt TicketQueue.Arn
            - !Ref AWS::NoValue
          - !If
            - Notifies
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt ChatQueue.Arn
            - !Ref AWS::NoValue
          - !If
            - HasKey
            - Effect: Allow
              Action: [kms:Decrypt, kms:GenerateDataKey]
              Resource: !Ref KmsKey
            - !Ref AWS::NoValue
          - !If
            - HasOtherKeys
            - Effect: Allow
              Action: [kms:Decrypt, kms:GenerateDataKey]
              Resource: !Split [",", !Ref OtherKmsKeys]
            - !Ref AWS::NoValue

  # ---- Watching the watcher

  HealthTopic:
    Type: AWS::SNS::Topic
    Condition: HasEmail
    Properties:
      KmsMasterKeyId: !Ref TopicKey
      Subscription: [{Protocol: email, Endpoint: !Ref AlertEmail}]

  HealthTopicPolicy:
    Type: AWS::SNS::TopicPolicy
    Condition: HasEmail
    Properties:
      Topics: [!Ref HealthTopic]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sns:Publish
            Resource: !Ref HealthTopic
            Condition: {Bool: {aws:SecureTransport: "false"}}
          - Sid: Alarms
            Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: sns:Publish
            Resource: !Ref HealthTopic
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}

  # For queues that have no depth alarm, and drained ones, whose depth says nothing.
  OpenLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: LacksDepthAlarms
    Properties:
      AlarmDescription: Dead letters are open. Run dlo incidents.
      Namespace: DeadLetterOffice
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      MetricName: ActionableLetters
      Statistic: Maximum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      Period: 300
      DatapointsToAlarm: 1
      EvaluationPeriods: 3
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  StalledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A letter has been open for three days. Redrive it, discard it or mute its incident.
      Namespace: DeadLetterOffice
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      MetricName: OldestLetterAge
      Statistic: Maximum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 259200
      Period: 900
      DatapointsToAlarm: 1
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]
      OKActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]

  NoSweepAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No sweep has finished for 30 minutes, so new letters are not archived. See the log of archive-to-s3.
      Namespace: DeadLetterOffice
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      MetricName: FinishedSweeps
      Statistic: Sum
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      Period: 300
      DatapointsToAlarm: 6
      EvaluationPeriods: 6
      TreatMissingData: breaching
      # A new alarm looks back at 30 minutes in which there was no stack.
      WarmUpConfiguration: {WarmUpPeriodDurationInMinutes: 35, OnlyStartEvaluatingAfterWarmUpPeriodEnds: true}
      AlarmActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]
      OKActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]

  FailedSweepsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A queue stays locked, or it or the archive keeps refusing sweeps. The log of archive-to-s3 says which, and why.
      Namespace: DeadLetterOffice
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      MetricName: FailedSweeps
      Statistic: Sum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      Period: 300
      DatapointsToAlarm: 3
      EvaluationPeriods: 4
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]
      OKActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]

  FailedDeliveriesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Tickets, chat messages or pages keep failing. See the logs of open-ticket and alarm-to-chat.
      Namespace: DeadLetterOffice
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      MetricName: FailedDeliveries
      Statistic: Sum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      Period: 600
      DatapointsToAlarm: 3
      EvaluationPeriods: 3
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]
      OKActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]

  FailedPagesAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Pages
    Properties:
      AlarmDescription: A page could not be delivered, so nobody may have been woken. Run dlo incidents, and then dlo doctor.
      Namespace: DeadLetterOffice
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      MetricName: FailedPages
      Statistic: Sum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      # It fires at the first failure, and stays on through the three minutes between tries.
      Period: 60
      DatapointsToAlarm: 1
      EvaluationPeriods: 10
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]
      OKActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]

  FailureQueueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function gave up on an event. It is in the stack's FailureQueue.
      Namespace: AWS/SQS
      Dimensions: [{Name: QueueName, Value: !GetAtt FailureQueue.QueueName}]
      MetricName: ApproximateNumberOfMessagesVisible
      Statistic: Maximum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      Period: 300
      DatapointsToAlarm: 1
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]
      OKActions: [!Ref AlarmTopic, !If [HasEmail, !Ref HealthTopic, !Ref AWS::NoValue], !If [HasPager, !Ref PagerTopic, !Ref AWS::NoValue]]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "alarm", "width": 24, "height": 3, "properties": {"title": "The stack itself", "alarms": [
            "${StalledAlarm.Arn}", "${NoSweepAlarm.Arn}", "${FailedSweepsAlarm.Arn}", "${FailedDeliveriesAlarm.Arn}", "${FailureQueueAlarm.Arn}"]}},
          {"type": "metric", "width": 12, "properties": {"title": "Oldest open letter, in seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 300,
            "metrics": [["DeadLetterOffice", "OldestLetterAge", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Letters archived", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [["DeadLetterOffice", "LettersArchived", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Sweeps and deliveries", "region": "${AWS::Region}", "stat": "Sum", "period": 300,
            "metrics": [["DeadLetterOffice", "FinishedSweeps", "Stack", "${AWS::StackName}"], ["DeadLetterOffice", "IncompleteSweeps", "Stack", "${AWS::StackName}"], ["DeadLetterOffice", "FailedSweeps", "Stack", "${AWS::StackName}"], ["DeadLetterOffice", "FailedDeliveries", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Open letters, by queue", "region": "${AWS::Region}",
            "metrics": [[{"id": "open", "expression": "SEARCH('{DeadLetterOffice,Stack,Queue} Stack=\"${AWS::StackName}\"', 'Maximum', 300)"}]]}}
        ]}

  # ---- Querying the archive

  Database:
    Type: AWS::Glue::Database
    Condition: HasAthena
    Properties:
      CatalogId: !Ref AWS::AccountId
      # From the stack's id, because Athena takes no capitals or dashes, and its name may have both.
      DatabaseInput: {Name: !Join [_, [dlo, !Select [0, !Split ["-", !Select [2, !Split [/, !Ref AWS::StackId]]]]]]}

  LettersTable:
    Type: AWS::Glue::Table
    Condition: HasAthena
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseName: !Ref Database
      TableInput:
        Name: letters
        TableType: EXTERNAL_TABLE
        PartitionKeys: [{Name: queue, Type: string}, {Name: day, Type: string}]
        Parameters:
          projection.enabled: "true"
          projection.queue.type: injected
          projection.day.type: date
          projection.day.format: yyyy-MM-dd
          projection.day.range: !Sub NOW-${ArchiveDays}DAYS,NOW
          storage.location.template: !Sub
            - s3://${B}/letters/queue=${!queue}/date=${!day}/
            - B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]
        StorageDescriptor:
          Location: !Sub ["s3://${B}/letters/", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          InputFormat: org.apache.hadoop.mapred.TextInputFormat
          OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
          SerdeInfo: {SerializationLibrary: org.apache.hive.hcatalog.data.JsonSerDe}
          Columns:
            - {Name: v, Type: int}
            - {Name: message_id, Type: string}
            - {Name: queue_arn, Type: string}
            - {Name: source_queue_arn, Type: string}
            - {Name: sent_at, Type: string}
            - {Name: archived_at, Type: string}
            - {Name: fingerprint, Type: string}
            - {Name: incident_id, Type: string}
            - {Name: kind, Type: string}
            - {Name: error, Type: string}
            - {Name: system_attributes, Type: "map<string,string>"}
            - {Name: message_attributes, Type: "array<struct<name:string,data_type:string,string_value:string,binary_value:string>>"}
            - {Name: body, Type: string}

  # A page that has been replaced stays until its writer's turn ends, so a letter can have several
  # rows. Names begin with the ledger's revision, and the row with the greatest "$path" is current.
  IndexTable:
    Type: AWS::Glue::Table
    Condition: HasAthena
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseName: !Ref Database
      TableInput:
        Name: letter_index
        Description: Each letter's incident and status. Of a letter's rows, the one with the greatest "$path" is current.
        TableType: EXTERNAL_TABLE
        PartitionKeys: [{Name: queue, Type: string}]
        Parameters:
          projection.enabled: "true"
          projection.queue.type: injected
          storage.location.template: !Sub
            - s3://${B}/ledgers/queue=${!queue}/index/
            - B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]
        StorageDescriptor:
          Location: !Sub ["s3://${B}/ledgers/", B: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]]
          InputFormat: org.apache.hadoop.mapred.TextInputFormat
          OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
          SerdeInfo: {SerializationLibrary: org.apache.hive.hcatalog.data.JsonSerDe}
          Columns:
            - {Name: v, Type: int}
            - {Name: message_id, Type: string}
            - {Name: segment, Type: string}
            - {Name: incident_id, Type: string}
            - {Name: cause, Type: string}
            - {Name: sent_at, Type: string}
            - {Name: status, Type: string}
            - {Name: place, Type: string}
            - {Name: closed_at, Type: string}
            - {Name: action, Type: bigint}
            - {Name: job, Type: string}
            - {Name: sent_as, Type: string}
            - {Name: previous_attempt, Type: string}
            - {Name: return_of, Type: "struct<job:string,incident:string,is_our_copy:boolean>"}
            - {Name: is_assumed, Type: boolean}
            - {Name: erasure, Type: bigint}
            - {Name: closed_as, Type: string}

  # In each query, a letter that the index does not have yet keeps its first incident and has no
  # status. An attempt that came back is not counted, since its return is.
  IncidentsQuery:
    Type: AWS::Athena::NamedQuery
    Condition: HasAthena
    Properties:
      Name: !Sub "${AWS::StackName}: incidents of the week"
      Database: !Ref Database
      QueryString: !Sub
        - |
          WITH latest AS (
            SELECT message_id, max_by(incident_id, "$path") AS incident_id, max_by(status, "$path") AS status
            FROM letter_index WHERE queue = '${Queue}' GROUP BY 1
          )
          SELECT coalesce(latest.incident_id, letters.incident_id) AS incident_id, min(kind) AS kind, min(error) AS error,
            count(DISTINCT letters.message_id) AS letters,
            count(DISTINCT CASE WHEN status = 'open' THEN letters.message_id END) AS still_open
          FROM letters LEFT JOIN latest ON letters.message_id = latest.message_id
          WHERE queue = '${Queue}' AND day >= cast(current_date - interval '7' day AS varchar)
            AND status IS DISTINCT FROM 'returned'
          GROUP BY 1 ORDER BY 4 DESC
        - Queue: !If [Creates, !GetAtt DeadLetterQueue.QueueName, the-name-of-your-dlq]

  HoursQuery:
    Type: AWS::Athena::NamedQuery
    Condition: HasAthena
    Properties:
      Name: !Sub "${AWS::StackName}: letters by hour"
      Database: !Ref Database
      QueryString: !Sub
        - |
          WITH latest AS (
            SELECT message_id, max_by(incident_id, "$path") AS incident_id, max_by(status, "$path") AS status
            FROM letter_index WHERE queue = '${Queue}' GROUP BY 1
          )
          SELECT substr(sent_at, 1, 13) AS hour,
            count(DISTINCT letters.message_id) AS letters,
            count(DISTINCT CASE WHEN status = 'open' THEN letters.message_id END) AS still_open
          FROM letters LEFT JOIN latest ON letters.message_id = latest.message_id
          WHERE queue = '${Queue}' AND day >= cast(current_date - interval '7' day AS varchar)
            AND status IS DISTINCT FROM 'returned'
          GROUP BY 1 ORDER BY 1
        - Queue: !If [Creates, !GetAtt DeadLetterQueue.QueueName, the-name-of-your-dlq]

  SearchQuery:
    Type: AWS::Athena::NamedQuery
    Condition: HasAthena
    Properties:
      Name: !Sub "${AWS::StackName}: search the bodies"
      Database: !Ref Database
      QueryString: !Sub
        - |
          WITH latest AS (
            SELECT message_id, max_by(incident_id, "$path") AS incident_id, max_by(status, "$path") AS status
            FROM letter_index WHERE queue = '${Queue}' GROUP BY 1
          )
          SELECT DISTINCT letters.message_id, sent_at, body,
            coalesce(latest.incident_id, letters.incident_id) AS incident_id, status
          FROM letters LEFT JOIN latest ON letters.message_id = latest.message_id
          WHERE queue = '${Queue}' AND day >= cast(current_date - interval '7' day AS varchar)
            AND body LIKE '%ord-1003%'
        - Queue: !If [Creates, !GetAtt DeadLetterQueue.QueueName, the-name-of-your-dlq]

  # It reads only the index, so it also knows a letter that was erased. A return has a row of its own.
  StatusQuery:
    Type: AWS::Athena::NamedQuery
    Condition: HasAthena
    Properties:
      Name: !Sub "${AWS::StackName}: the status of a letter"
      Database: !Ref Database
      QueryString: !Sub
        - |
          SELECT message_id, status, incident_id, sent_at, closed_at, job, sent_as, previous_attempt
          FROM (
            SELECT *, row_number() OVER (PARTITION BY message_id ORDER BY "$path" DESC) AS age
            FROM letter_index WHERE queue = '${Queue}'
          )
          WHERE age = 1 AND 'the-message-id' IN (message_id, sent_as, previous_attempt)
          ORDER BY sent_at
        - Queue: !If [Creates, !GetAtt DeadLetterQueue.QueueName, the-name-of-your-dlq]

Outputs:
  SourceQueueUrl:
    Condition: Creates
    Description: Send your messages here.
    Value: !Ref SourceQueue
  SourceQueueArn:
    Condition: Creates
    Description: Point your consumer here.
    Value: !GetAtt SourceQueue.Arn
  DeadLetterQueueUrl:
    Condition: Creates
    Value: !Ref DeadLetterQueue
  DeadLetterQueueArn:
    Condition: Creates
    Value: !GetAtt DeadLetterQueue.Arn
  BucketName:
    Description: The archive.
    Value: !If [OwnsBucket, !Ref Archive, !Ref ExistingBucket]
  AlarmTopicArn:
    Description: Any alarm sent here is posted to chat.
    Value: !Ref AlarmTopic
  HealthTopicArn:
    Condition: HasEmail
    Description: AlertEmail hears this topic once its subscription is confirmed.
    Value: !Ref HealthTopic
  FailureQueueUrl:
    Description: Events that a function gave up on. Read them with dlo peek.
    Value: !Ref FailureQueue
  DepthAlarmName:
    Condition: Creates
    Value: !Ref DepthAlarm
  ArchiveFunctionName:
    Description: Invoke it with {} to sweep now.
    Value: !Ref ArchiveFunction
  ReadPolicyArn:
    Value: !Ref ReadPolicy
  RedrivePolicyArn:
    Value: !Ref RedrivePolicy
  ErasePolicyArn:
    Value: !Ref ErasePolicy
  DashboardName:
    Condition: HasDashboard
    Value: !Ref Dashboard
  AthenaDatabase:
    Condition: HasAthena
    Value: !Ref Database
