import type { AppName } from './deployment-target';
import { DEFAULT_REGION_ID } from './names';

/** The gateway's entry is for health checks, which need plain HTTP. POS clients use `GATEWAY_PORT`. */
export const APP_PORTS: Readonly<Record<AppName, number>> = {
  producer: 8081,
  ingestor: 8080,
  inventory: 8082,
  'order-status': 8083,
  activity: 8084,
  console: 8090,
  lake: 8091,
  gateway: 8092,
};

export const GATEWAY_PORT = 8000;
export const FIRST_DISPATCH_PORT = 9191;

export interface RegionPorts {
  readonly producer: number;
  readonly ingestor: number;
  readonly inventory: number;
  readonly orderStatus: number;
  /** The first broker's port. The other brokers use the subsequent ports. */
  readonly firstBroker: number;
}

/** Returns a region's ports on the user's machine. Each region id has a block of ten, so regions never conflict. */
export function getRegionPorts(regionId: string): RegionPorts {
  if (regionId === DEFAULT_REGION_ID) {
    const { producer, ingestor, inventory, 'order-status': orderStatus } = APP_PORTS;
    return { producer, ingestor, inventory, orderStatus, firstBroker: 9091 };
  }
  const basePort = 20_000 + Number(regionId) * 10;
  return {
    producer: basePort,
    ingestor: basePort + 1,
    inventory: basePort + 2,
    orderStatus: basePort + 3,
    firstBroker: basePort + 4,
  };
}
