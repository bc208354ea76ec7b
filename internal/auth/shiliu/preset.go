// Package shiliu is the built-in server preset and its login provider.
package shiliu

import "mcp-connect/internal/config"

// Preset describes the Shiliu AI service.
var Preset = &config.Preset{
	Name:        "shiliu",
	URL:         "https://api.bigbrain.work/shiliu/mcp",
	AuthURL:     "https://api.bigbrain.work/shiliu/auth/device",
	EntryName:   "shiliu_mcp",
	KeyVariable: "SHILIU_AI_API_KEY",
	LogPath:     ".shiliu-ai/logs/mcp-diagnostics.jsonl",
	FreeTool:    "get_account_balance",
	Package:     "@bigbrain-work/mcp-connect",
	BilledCalls: true,
	SkillName:   "shiliu-ai-mcp",
	SkillIndex:  "https://www.bigbrain.work/shiliuai/.well-known/agent-skills/index.json",
}
