// Vitest loads a reporter through Vite, as a module of its own. This hands it the one that `vitest.cjs` has ready.

export default globalThis[Symbol.for("pilotage.vitest")];
