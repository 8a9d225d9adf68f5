// A member on matrix-js-sdk, Element's own library, in its strictest mode: it gives keys only to
// cross-signed devices, and reads only what they send. It obeys one JSON order for each line of
// its input, and prints one JSON line for each result and each message that it receives.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [modules, baseUrl, userId, deviceId, accessToken] = process.argv.slice(2);
const print = (value) => process.stdout.write(JSON.stringify(value) + "\n");
for (const level of ["log", "debug", "info", "trace", "warn"]) console[level] = () => {};
const load = (name) => import(pathToFileURL(createRequire(`${modules}/`).resolve(name)));
const sdk = await load("matrix-js-sdk");
const { OnlySignedDevicesIsolationMode } = await load("matrix-js-sdk/lib/crypto-api/index.js");
// By its path, as its name would give a CommonJS copy, whose objects the library's copy refuses.
const { UserId } = await load("./@matrix-org/matrix-sdk-crypto-wasm/node.mjs");

const client = sdk.createClient({ baseUrl, userId, deviceId, accessToken });
await client.initRustCrypto({ useIndexedDB: false });
const crypto = client.getCrypto();
crypto.setDeviceIsolationMode(new OnlySignedDevicesIsolationMode());
await crypto.bootstrapCrossSigning({ authUploadDeviceSigningKeys: (upload) => upload(null) });

client.on(sdk.MatrixEventEvent.Decrypted, (event) => {
  if (event.getSender() === userId || event.isDecryptionFailure()) return;
  const content = { ...event.getOriginalContent(), "m.relates_to": event.getRelation() ?? event.getWireContent()["m.relates_to"] };
  print({ read: { id: event.getId(), type: event.getType(), content } });
});
const prepared = new Promise((resolve) => client.once(sdk.ClientEvent.Sync, resolve));
await client.startClient();
await prepared;
print({ result: null });

const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
const until = async (probe) => {
  while (!(await probe())) await pause();
};
const orders = {
  async create(options) {
    const { room_id } = await client.createRoom(options);
    await until(() => crypto.isEncryptionEnabledInRoom(room_id));
    return room_id;
  },
  async send(room, content) {
    return (await client.sendEvent(room, "m.room.message", content)).event_id;
  },
  // It first sends the keys that may be shared, if the room's history is.
  async invite(room, user) {
    await client.invite(room, user);
  },
  // Learn a user's devices without sharing a room with them. The public calls store nothing.
  async meet(user) {
    const query = crypto.olmMachine.queryKeysForUsers([new UserId(user)]);
    await crypto.outgoingRequestProcessor.makeOutgoingRequest(query);
  },
  async join(room) {
    await until(() => client.getRoom(room)?.getMyMembership() === "invite");
    await client.joinRoom(room);
  },
  async read(room, id) {
    const event = new sdk.MatrixEvent(await client.fetchRoomEvent(room, id));
    await client.decryptEventIfNeeded(event);
    // The inviter's keys may come just after the join. Each arrival makes the library try again.
    for (let looks = 0; event.isDecryptionFailure() && looks < 250; looks++) await pause();
    return event.getContent();
  },
  // Wait until this client knows that the device is signed by its owner.
  async trusts(user, device) {
    await until(async () => (await crypto.getDeviceVerificationStatus(user, device))?.signedByOwner);
  },
};
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = JSON.parse(line);
  print({ result: (await orders[name](...args)) ?? null });
}
process.exit(0);
