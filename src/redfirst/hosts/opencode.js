// Written by `redfirst init`. It passes OpenCode's events to `redfirst hook opencode`, which decides.
import { spawnSync } from "node:child_process"

export const Redfirst = async ({ client, directory }) => {
  const context = new Map() // for each chat: what the start event gave, then what the latest prompt gave
  const subagents = new Set()

  // Synchronous, because `opencode run` exits without waiting for a handler.
  const ask = (name, payload) => {
    const input = JSON.stringify({ ...payload, cwd: directory })
    const done = spawnSync("redfirst", ["hook", "opencode", name], { input, cwd: directory, timeout: 600_000 })
    try {
      return JSON.parse(done.stdout) ?? {}
    } catch {
      return {} // redfirst is not installed here
    }
  }

  const start = (sessionID) => context.set(sessionID, [ask("session.created", { input: { sessionID } }).context])

  return {
    event: async ({ event }) => {
      const id = event.properties?.sessionID
      if (event.type === "session.created") {
        if (event.properties.info?.parentID) subagents.add(id)
        start(id)
      } else if (event.type === "session.idle" && !subagents.has(id)) {
        const { notice } = ask(event.type, event)
        if (!notice) return
        if (process.argv.includes("run")) console.error(notice)
        else await client.tui.showToast({ body: { message: notice, variant: "info", duration: 30_000 } })
      }
    },
    "chat.message": async (input, output) => {
      if (!context.has(input.sessionID)) start(input.sessionID) // a resumed chat has no start event
      const added = ask("chat.message", { input, output }).context
      context.set(input.sessionID, [context.get(input.sessionID)[0], added])
    },
    "experimental.chat.system.transform": async (input, output) => {
      output.system.push(...(context.get(input.sessionID) ?? []).filter(Boolean))
    },
    "tool.execute.before": async (input, output) => {
      const { block } = ask("tool.execute.before", { input, output })
      if (block) throw new Error(block)
    },
    "tool.execute.after": async (input, output) => {
      const added = ask("tool.execute.after", { input }).context
      if (added && output.content) output.content.push({ type: "text", text: added }) // from an MCP server
      else if (added) output.output += `\n\n${added}`
    },
  }
}
