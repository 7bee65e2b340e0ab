# Uploads a release bundle and deploys its template, which stays the one description of the stack.

terraform {
  required_version = ">= 1.5"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0"
    }
  }
}

locals {
  bundle = coalesce(var.bundle, "${path.module}/..")
  bucket = var.code_bucket == null ? aws_s3_bucket.code[0].id : var.code_bucket.name
  # CloudFormation sees a change only in a key, so each bundle has keys of its own.
  prefix = "${var.name}/${substr(filesha256("${local.bundle}/SHA256SUMS"), 0, 16)}"
}

data "aws_partition" "this" {}

data "aws_region" "this" {}

resource "aws_s3_bucket" "code" {
  count         = var.code_bucket == null ? 1 : 0
  bucket_prefix = "dlo-code-"
  force_destroy = true
  tags          = var.tags
}

resource "aws_s3_object" "function" {
  for_each = fileset(local.bundle, "functions/*.zip")
  bucket   = local.bucket
  key      = "${local.prefix}/${each.value}"
  source   = "${local.bundle}/${each.value}"

  # An update that fails rolls back to the old code, which must still be there.
  lifecycle {
    create_before_destroy = true
  }
}

# It is too large to be passed inline.
resource "aws_s3_object" "template" {
  bucket = local.bucket
  key    = "${local.prefix}/template.json"
  content = replace(
    file("${local.bundle}/template.json"),
    "\"functions/",
    "\"s3://${local.bucket}/${local.prefix}/functions/",
  )

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_cloudformation_stack" "this" {
  name         = var.name
  template_url = "https://s3.${data.aws_region.this.region}.${data.aws_partition.this.dns_suffix}/${local.bucket}/${aws_s3_object.template.key}"
  capabilities = ["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"]
  tags         = var.tags
  depends_on   = [aws_s3_object.function]

  parameters = {
    QueueName              = var.queue_name
    Fifo                   = var.fifo
    MaxReceiveCount        = var.max_receive_count
    ConsumerTimeoutSeconds = var.consumer_timeout_seconds
    Mode                   = var.mode
    Tracker                = var.tracker
    TrackerUrl             = var.tracker_url
    TrackerProject         = var.tracker_project
    TrackerSecret          = var.tracker_secret
    Chat                   = var.chat
    ChatSecret             = var.chat_secret
    Payload                = var.payload
    CreateQueues           = var.create_queues
    WatchQueues            = join(",", var.watch_queues)
    WatchTagged            = var.watch_tagged
    LogGroups              = join(",", var.log_groups)
    RedriveTargets         = join(",", var.redrive_targets)
    ChatRoutes             = join(",", var.chat_routes)
    PagerSecret            = var.pager_secret
    Settings               = var.settings
    AlertEmail             = var.alert_email
    PagerTopic             = var.pager_topic
    KmsKey                 = var.kms_key
    OtherKmsKeys           = join(",", var.other_kms_keys)
    ArchiveDays            = var.archive_days
    ExistingBucket         = var.existing_bucket
    Monitoring             = var.monitoring
    Athena                 = var.athena
    PermissionsBoundary    = var.permissions_boundary
    SubnetIds              = join(",", var.subnet_ids)
    SecurityGroupIds       = join(",", var.security_group_ids)
  }
}
