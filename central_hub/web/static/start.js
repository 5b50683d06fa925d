// A browser never asks again for a script that a poor link has lost, so load the page anew.
const RETRY_MS = 10000;

import(document.body.dataset.script ?? "./live.js").catch((error) => {
  reportError(error);
  setTimeout(() => location.reload(), RETRY_MS);
});
