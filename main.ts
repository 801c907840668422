import { App } from 'cdktf';
import { Apps, DockerStack, HdfsCluster, KafkaRegion } from './index';

const app = new App();
const stack = new DockerStack(app, 'orderLakeHouse');

const hdfs = new HdfsCluster(stack, 'hdfs');
const regions = [
  // To add a region, add a KafkaRegion to this array.
  new KafkaRegion(stack, 'kafka091', { regionId: '091' }),
];
// Set gateway, inventory or activity to true to deploy those optional services.
new Apps(stack, 'apps', { hdfs, regions });

app.synth();
