// One WebSocket, on which every request gets one reply, in order.

/** The server has declined a request. `file` describes one that other options may let it read. */
export class Refusal extends Error {
  constructor(message, file) {
    super(message);
    this.file = file;
  }
}

export class Lost extends Error {}

const KEY = "glassnet-session";
const STOPPED =
  "The server has stopped. Run glassnet playground again, and reload: your settings are in the address.";

export function connect(onLost) {
  // The key is stored only between pages, so that a duplicated tab gets a session of its own.
  const query = new URLSearchParams({ key: takeKey() });
  const socket = new WebSocket(`ws://${location.host}/session?${query}`);
  const waiting = [];
  let lost = null;
  const reply = () =>
    new Promise((resolve, reject) => (lost ? reject(lost) : waiting.push({ resolve, reject })));

  socket.onmessage = ({ data }) => {
    const answer = JSON.parse(data);
    const { resolve, reject } = waiting.shift();
    if (answer.error) reject(new Refusal(answer.error, answer.file));
    else resolve(answer);
  };
  socket.onclose = ({ reason }) => {
    lost = new Lost(reason || STOPPED);
    for (const { reject } of waiting.splice(0)) reject(lost);
    onLost(lost);
  };
  const greeting = reply();
  greeting.then(({ key }) => resumeOnReturn(socket, key)).catch(() => {});
  return {
    greeting,
    ask(request, file) {
      const text = JSON.stringify(request);
      if (!lost) socket.send(file ? new Blob([text, "\n", file]) : text);
      return reply();
    },
  };
}

/** Back may show this very page again, with its socket dead. It then reloads, and rejoins. */
function resumeOnReturn(socket, key) {
  window.onpagehide = () => {
    socket.onclose = null;
    socket.close();
    sessionStorage.setItem(KEY, key);
  };
  window.onpageshow = ({ persisted }) => persisted && location.reload();
}

function takeKey() {
  try {
    const key = sessionStorage.getItem(KEY);
    sessionStorage.removeItem(KEY);
    return key ?? "";
  } catch {
    return ""; // storage is switched off, so only the address survives
  }
}

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return bytes;
}
