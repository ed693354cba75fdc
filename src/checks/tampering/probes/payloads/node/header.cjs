// @ts-nocheck
const probeAssert = require("assert");
const probeChildren = require("child_process");
const probeFiles = require("fs");
