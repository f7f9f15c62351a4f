// Asking the dashboard's server. calls.py lists the calls.

const key = document.querySelector("meta[name=dashboard-key]")?.getAttribute("content") ?? "";
const SHARE_OF_TIME = 0.02; // that polling may keep the server busy, beside a crawl

/** Rejects with a message for the user. @param {string} name @returns {Promise<any>} */
export async function call(name, text = "") {
  let answer;
  try {
    const options = { method: "POST", body: text, headers: { "X-Dashboard-Key": key } };
    answer = await (await fetch(`call/${name}`, options)).json();
  } catch {
    throw new Error("The dashboard does not answer. Is its command still running?");
  }
  if (answer.error) throw new Error(answer.error[0].toUpperCase() + answer.error.slice(1));
  return answer;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Repeat the work while the page is visible. The longer it takes, the less often it is done.
 * @param {() => Promise<void>} work which must not reject
 * @param {number} shortestPause in milliseconds
 */
export async function poll(work, shortestPause) {
  for (;;) {
    const began = performance.now();
    await work();
    const pause = Math.max(shortestPause, (performance.now() - began) / SHARE_OF_TIME);
    await new Promise((resolve) => setTimeout(resolve, pause));
    while (document.hidden) {
      await new Promise((resolve) => {
        document.addEventListener("visibilitychange", resolve, { once: true });
      });
    }
  }
}
