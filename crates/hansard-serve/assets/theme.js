// The light or dark theme. It follows the system's until the reader chooses one.

const STORAGE_KEY = "theme";
const root = document.documentElement;

function isDark() {
  if (root.dataset.theme) return root.dataset.theme === "dark";
  return matchMedia("(prefers-color-scheme: dark)").matches;
}

function toggleTheme() {
  root.dataset.theme = isDark() ? "light" : "dark";
  localStorage.setItem(STORAGE_KEY, root.dataset.theme);
}

export function setUpTheme() {
  root.dataset.theme = localStorage.getItem(STORAGE_KEY) ?? "";
  document.getElementById("theme")?.addEventListener("click", toggleTheme);
}
