/**
 * Runs a task now and then again and again, but never twice at once, nor while the tab is hidden.
 * @param {() => Promise<unknown>} task It deals with its own failures.
 * @param {number} pause In milliseconds.
 * @param {AbortSignal} signal
 * @returns {() => Promise<void>} Runs it without waiting for the pause to end.
 */
export function poll(task, pause, signal) {
  let timer = 0;
  const run = serial(async () => {
    clearTimeout(timer);
    if (signal.aborted || document.hidden) return;
    try {
      await task();
    } finally {
      timer = setTimeout(run, pause);
    }
  });
  document.addEventListener('visibilitychange', run, { signal });
  run();
  return run;
}

/**
 * Makes a task run one at a time. All the calls that come during a run are served by one more.
 * @param {() => Promise<void>} task
 */
export function serial(task) {
  let last = Promise.resolve();
  let waiting = false;
  const run = () => {
    waiting = false;
    return task();
  };
  return () => {
    if (!waiting) last = last.then(run, run);
    waiting = true;
    return last;
  };
}

/** Calls an action once its calls have paused. @param {() => unknown} action */
export function debounce(action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 200);
  };
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
