// @ts-nocheck
if (typeof it === "function") it("does nothing", () => {});
