import { TerraformOutput, Token } from 'cdktf';
import type { Construct } from 'constructs';

/** Adds a Terraform output, which `cdktf deploy` prints. Its id is exactly `name`, with no generated suffix. */
export function addOutput(scope: Construct, name: string, value: unknown): void {
  // cdktf inspects a plain object with `util.isArray`, for which Node prints a deprecation warning.
  new TerraformOutput(scope, name, { value: Token.asAny(value), staticId: true });
}
