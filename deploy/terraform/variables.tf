# One variable for each of the template's parameters, but for Architecture, which the bundle decides.

variable "name" {
  description = "The stack's name."
  type        = string
  default     = "dead-letter-office"
}

variable "bundle" {
  description = "The folder of an unpacked release bundle. Null takes the one that this module came in."
  type        = string
  default     = null
}

variable "code_bucket" {
  description = "A bucket in this Region to upload the bundle to, as { name = \"…\" }. Null creates one."
  type        = object({ name = string })
  default     = null
}

variable "tags" {
  description = "Tags for the stack and what is in it."
  type        = map(string)
  default     = {}
}

variable "queue_name" {
  description = "Name of the source queue; its DLQ adds -dlq. Empty uses the stack's name."
  type        = string
  default     = ""
}

variable "fifo" {
  description = "Make both queues FIFO."
  type        = bool
  default     = false
}

variable "max_receive_count" {
  description = "Attempts that a message gets before it is dead-lettered."
  type        = number
  default     = 5
}

variable "consumer_timeout_seconds" {
  description = "Your consumer's timeout, rounded up to one of these. Visibility is six times it."
  type        = number
  default     = 30

  validation {
    condition     = contains([1, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 300, 600, 900], var.consumer_timeout_seconds)
    error_message = "It must be one of 1, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 300, 600, 900."
  }
}

variable "mode" {
  description = "keep leaves archived letters in the DLQ; drain deletes them; by-tag drains queues tagged dlo:mode=drain."
  type        = string
  default     = "keep"

  validation {
    condition     = contains(["keep", "drain", "by-tag"], var.mode)
    error_message = "It must be one of keep, drain, by-tag."
  }
}

variable "tracker" {
  description = "Where tickets are opened. jira is Jira Cloud, and jira-dc is Data Center."
  type        = string
  default     = "none"

  validation {
    condition     = contains(["none", "github", "gitlab", "jira", "jira-dc"], var.tracker)
    error_message = "It must be one of none, github, gitlab, jira, jira-dc."
  }
}

variable "tracker_url" {
  description = "The tracker's address. Empty uses github.com or gitlab.com."
  type        = string
  default     = ""
}

variable "tracker_project" {
  description = "Where tickets go, as owner/repo, a project's path or a project's key."
  type        = string
  default     = ""
}

variable "tracker_secret" {
  description = "ARN of the secret that holds the tracker's token."
  type        = string
  default     = ""
}

variable "chat" {
  description = "Where incidents and alarms are posted."
  type        = string
  default     = "none"

  validation {
    condition     = contains(["none", "slack", "teams", "discord"], var.chat)
    error_message = "It must be one of none, slack, teams, discord."
  }
}

variable "chat_secret" {
  description = "ARN of the secret that holds the webhook's URL, or a Slack bot's token."
  type        = string
  default     = ""
}

variable "payload" {
  description = "What tickets and chat show of a payload."
  type        = string
  default     = "shape"

  validation {
    condition     = contains(["none", "shape", "masked"], var.payload)
    error_message = "It must be one of none, shape, masked."
  }
}

variable "create_queues" {
  description = "Create a source queue and its DLQ. Say false to watch only existing queues."
  type        = bool
  default     = true
}

variable "watch_queues" {
  description = "ARNs of existing DLQs to watch. A * in the name also finds queues that appear later."
  type        = list(string)
  default     = []
}

variable "watch_tagged" {
  description = "Watch every queue that has the tag dlo:watch."
  type        = bool
  default     = false
}

variable "log_groups" {
  description = "ARNs of the consumers' log groups, in which causes are looked up. * is a wildcard."
  type        = list(string)
  default     = []
}

variable "redrive_targets" {
  description = "ARNs to which RedrivePolicy lets a person send the letters of Lambda, SNS and EventBridge."
  type        = list(string)
  default     = []
}

variable "chat_routes" {
  description = "ARNs of further chat secrets, which the tag dlo:chat-route chooses by name."
  type        = list(string)
  default     = []
}

variable "pager_secret" {
  description = "ARN of the secret that holds a PagerDuty integration key. A queue pages if it has the tag dlo:page."
  type        = string
  default     = ""
}

variable "settings" {
  description = "Default rules and rarer settings, such as MIN_LETTERS=5; TRACKER_LABELS=dlq,ops. See docs/deploy.md."
  type        = string
  default     = ""
}

variable "alert_email" {
  description = "Hears when the stack itself is broken, or a letter has waited three days."
  type        = string
  default     = ""
}

variable "pager_topic" {
  description = "ARN of a topic that hears the same. CloudWatch refuses one in another Region."
  type        = string
  default     = ""
}

variable "kms_key" {
  description = "ARN of your key for the queues and the archive. Empty uses AWS's own encryption."
  type        = string
  default     = ""
}

variable "other_kms_keys" {
  description = "ARNs of the keys of watched queues, of their sources, of the secrets and of ExistingBucket, and any earlier KmsKey."
  type        = list(string)
  default     = []
}

variable "archive_days" {
  description = "How long the archive keeps a letter."
  type        = number
  default     = 90
}

variable "existing_bucket" {
  description = "Archive here, such as in the bucket of an earlier install. Its rules stay yours to set."
  type        = string
  default     = ""
}

variable "monitoring" {
  description = "lean keeps the alarms, and saves the dashboard and the metrics that are zero."
  type        = string
  default     = "full"

  validation {
    condition     = contains(["full", "lean"], var.monitoring)
    error_message = "It must be one of full, lean."
  }
}

variable "athena" {
  description = "Add a Glue table over the archive, and saved queries."
  type        = bool
  default     = false
}

variable "permissions_boundary" {
  description = "ARN of a policy that bounds the functions' roles."
  type        = string
  default     = ""
}

variable "subnet_ids" {
  description = "Run the functions in these subnets."
  type        = list(string)
  default     = []
}

variable "security_group_ids" {
  description = "Needed with SubnetIds."
  type        = list(string)
  default     = []
}
