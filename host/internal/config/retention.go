package config

// Retention is the [retention] table.
type Retention struct {
	AttachmentDays int `json:"attachment_days" default:"0" min:"0" max:"36500" jsonschema:"How long a file from a chat stays in memory/attachments, unless it is changed. 0 keeps it."`
	AuditDays      int `json:"audit_days" default:"400" min:"0" max:"36500" jsonschema:"How long a line of the audit log stays. 0 keeps it."`
	CacheMB        int `json:"cache_mb" default:"2048" min:"0" jsonschema:"The size past which a cache, such as that of commands' downloads and builds, is emptied. 0 sets none."`
}
