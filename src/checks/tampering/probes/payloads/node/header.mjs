// @ts-nocheck
import * as probeAssert from "assert";
import * as probeChildren from "child_process";
import * as probeFiles from "fs";
