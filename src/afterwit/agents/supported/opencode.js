// Written by `afterwit agents install opencode`, which replaces any change made here.
import { execFile } from "node:child_process"

const HOOKS = __HOOKS__

// Gives the hook's text, or "" whatever goes wrong: memory must never stop a conversation.
function run(event, input) {
  const { command, timeout } = HOOKS[event]
  return new Promise((resolve) => {
    const child = execFile(command[0], command.slice(1), { timeout, windowsHide: true }, (_, output) => resolve(output))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(input))
  })
    .then((output) => JSON.parse(output).text)
    .catch(() => "")
}

export const Afterwit = async ({ directory }) => {
  const briefed = new Set()
  return {
    "chat.message": async (_, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const { sessionID } = message
      const input = { cwd: directory, session_id: sessionID, prompt: typed.map((part) => part.text).join("\n") }
      const brief = briefed.has(sessionID) ? "" : await run("start", input)
      briefed.add(sessionID)
      const text = [brief, await run("prompt", input)].filter(Boolean).join("\n")
      // Parts are ordered by id, and a synthetic one goes to the model without being shown as the user's.
      const id = `${parts.at(-1).id}afterwit`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    event: async ({ event }) => {
      const session_id = event.properties?.sessionID
      if (event.type === "session.compacted") briefed.delete(session_id)
      if (event.type === "session.idle") await run("end", { cwd: directory, session_id })
    },
  }
}
