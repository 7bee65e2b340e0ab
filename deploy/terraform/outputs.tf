# One for each of the template's outputs. It is null if the parameters leave that thing out.

output "source_queue_url" {
  description = "Send your messages here."
  value       = lookup(aws_cloudformation_stack.this.outputs, "SourceQueueUrl", null)
}

output "source_queue_arn" {
  description = "Point your consumer here."
  value       = lookup(aws_cloudformation_stack.this.outputs, "SourceQueueArn", null)
}

output "dead_letter_queue_url" {
  value = lookup(aws_cloudformation_stack.this.outputs, "DeadLetterQueueUrl", null)
}

output "dead_letter_queue_arn" {
  value = lookup(aws_cloudformation_stack.this.outputs, "DeadLetterQueueArn", null)
}

output "bucket_name" {
  description = "The archive."
  value       = lookup(aws_cloudformation_stack.this.outputs, "BucketName", null)
}

output "alarm_topic_arn" {
  description = "Any alarm sent here is posted to chat."
  value       = lookup(aws_cloudformation_stack.this.outputs, "AlarmTopicArn", null)
}

output "health_topic_arn" {
  description = "AlertEmail hears this topic once its subscription is confirmed."
  value       = lookup(aws_cloudformation_stack.this.outputs, "HealthTopicArn", null)
}

output "failure_queue_url" {
  description = "Events that a function gave up on. Read them with dlo peek."
  value       = lookup(aws_cloudformation_stack.this.outputs, "FailureQueueUrl", null)
}

output "depth_alarm_name" {
  value = lookup(aws_cloudformation_stack.this.outputs, "DepthAlarmName", null)
}

output "archive_function_name" {
  description = "Invoke it with {} to sweep now."
  value       = lookup(aws_cloudformation_stack.this.outputs, "ArchiveFunctionName", null)
}

output "read_policy_arn" {
  value = lookup(aws_cloudformation_stack.this.outputs, "ReadPolicyArn", null)
}

output "redrive_policy_arn" {
  value = lookup(aws_cloudformation_stack.this.outputs, "RedrivePolicyArn", null)
}

output "erase_policy_arn" {
  value = lookup(aws_cloudformation_stack.this.outputs, "ErasePolicyArn", null)
}

output "dashboard_name" {
  value = lookup(aws_cloudformation_stack.this.outputs, "DashboardName", null)
}

output "athena_database" {
  value = lookup(aws_cloudformation_stack.this.outputs, "AthenaDatabase", null)
}
