// A driver in JavaScript. It follows its route and what is ahead, and stops for lights and stop signs.
//
//     npm install && node driver.js [PORT] [PATH/TO/leade.proto]
//     leade run --driver grpc://127.0.0.1:50051

const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

const [port = "50051", proto = path.join(__dirname, "../../leade_ray/drivers/remote/leade.proto")] =
  process.argv.slice(2);

// Any edit makes a new version, so a campaign never mixes two.
const version = crypto.createHash("sha256").update(fs.readFileSync(__filename)).digest("hex").slice(0, 12);

class Driver {
  constructor({ vehicle, route, options_json }) {
    Object.assign(this, { vehicle, route, haltedAt: null, stoppingAt: null });
    this.headway = JSON.parse(options_json).headway_s ?? 1.5;
  }

  step({ ego, progress, lead, next_stop: stop }) {
    const speed = ego.speed_mps;
    let accel = (progress.advised_speed_mps - speed) / 0.6;
    if (lead) {
      const wanted = 3 + Math.max(0, speed * (this.headway + (speed - lead.speed_mps) / 4.5));
      accel = Math.min(accel, 2 - 2 * (wanted / Math.max(lead.gap_m, 0.1)) ** 2);
    }
    if (stop && this.mustStop(stop, speed)) {
      const room = stop.distance_m - 1 - speed * this.vehicle.actuator_delay_s;
      const needed = speed ** 2 / (2 * room);
      if (room < 0.3) accel = -4;
      else if (needed > 1.5) accel = Math.min(accel, -needed);
    }
    return { accel_mps2: accel, steer_rad: this.steer(ego, progress.s_m) };
  }

  mustStop(stop, speed) {
    if (stop.kind === "stop_sign") {
      if (speed < 0.05 && stop.distance_m < 3) this.haltedAt = stop.s_m;
      return this.haltedAt !== stop.s_m;
    }
    if (stop.light === "green") this.stoppingAt = null;
    else if (speed ** 2 <= 7 * (stop.distance_m + 0.5)) this.stoppingAt = stop.s_m;
    return this.stoppingAt === stop.s_m;
  }

  // Pure pursuit, from the rear axle.
  steer(ego, along) {
    const { route, vehicle } = this;
    const axle = vehicle.length_m / 2 - vehicle.rear_overhang_m;
    const ahead = along - axle + vehicle.wheelbase_m + 0.6 * ego.speed_mps;
    const at = route.s_m.findIndex((s) => s >= ahead); // -1 past the end, which .at() reads as the last point
    const [cos, sin] = [Math.cos(ego.heading_rad), Math.sin(ego.heading_rad)];
    const [dx, dy] = [route.x_m.at(at) - ego.x_m + axle * cos, route.y_m.at(at) - ego.y_m + axle * sin];
    return Math.atan2(2 * vehicle.wheelbase_m * (dy * cos - dx * sin), dx * dx + dy * dy);
  }
}

// One stream is one scenario.
function drive(stream) {
  let driver;
  stream.on("data", ({ task, observation }) => {
    try {
      if (task) driver = new Driver(task);
      stream.write(task ? { ready: { version } } : { control: driver.step(observation) });
    } catch (error) {
      stream.write({ failure: { detail: error.stack } });
    }
  });
  stream.on("end", () => stream.end());
}

const { Driver: definition } = grpc.loadPackageDefinition(
  protoLoader.loadSync(proto, { keepCase: true, defaults: true }),
).leade.v1;
const server = new grpc.Server();
server.addService(definition.service, {
  Describe: (_, reply) => reply(null, { name: "node example", version, concurrency: 4 }),
  Drive: drive,
});
server.bindAsync(`127.0.0.1:${port}`, grpc.ServerCredentials.createInsecure(), (error, bound) => {
  if (error) throw error;
  console.log(`grpc://127.0.0.1:${bound}`);
});
