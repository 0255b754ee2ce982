// Opens a core through VS Code's test client. Usage: dap_client.cjs GOCORE CORE BINARY EXPRESSION
const { DebugClient } = require("@vscode/debugadapter-testsupport");

async function main([gocore, coreFilePath, program, expression]) {
  const client = new DebugClient(gocore, "dap", "gocore");
  client.defaultTimeout = 300000;
  await client.start();
  const [stopped] = await Promise.all([
    client.waitForEvent("stopped"),
    client.configurationSequence(),
    client.launch({ mode: "core", coreFilePath, program }),
  ]);
  const { stackFrames } = (await client.stackTraceRequest({ threadId: stopped.body.threadId })).body;
  const frame = stackFrames.find((frame) => frame.presentationHint === "normal");
  const { result } = (await client.evaluateRequest({ expression, frameId: frame.id })).body;
  await client.stop();
  console.log(JSON.stringify({ stopped: stopped.body, frame, result }));
}

main(process.argv.slice(2));
